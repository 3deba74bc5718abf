#include "padi/sensors/agents/special_rows.h"

/* If a tool's result says that it launched a workflow, follow that workflow from now on. */
static void note_workflow(struct transcript *t, const json_t *result, int64_t at)
{
	struct workflow *w = &t->facts.workflow;
	const char *run = json_get_text(result, "runId");

	if (!json_get_is(result, "taskType", "local_workflow") || !*run || strchr(run, '/'))
		return;
	*w = (struct workflow){ .launched_at = at };
	TEXT_SET_LINE(w->run, run);
	TEXT_SET_LINE(w->name, json_get_text(result, "workflowName"));
	t->side_position = (struct jsonl){ 0 };
}

/* The text between <tag> and </tag>; empty if there is none. */
static struct bytes element(const char *text, const char *tag)
{
	AUTO(freep) char *open = xasprintf("<%s>", tag), *close = xasprintf("</%s>", tag);
	const char *start = strstr(text, open);

	start = start ? start + strlen(open) : "";
	const char *end = strstr(start, close);

	return (struct bytes){ (const uint8_t *)start, end ? (size_t)(end - start) : 0 };
}

/* Claude Code writes a command as elements. It counts as a turn only once it reaches the model.
 * Returns false if text is none. */
static bool read_command(struct transcript *t, int64_t at, const char *text)
{
	bool is_shell = starts_with(text, "<bash-input>");

	if (!is_shell && !starts_with(text, "<command-"))
		return false;
	struct bytes name = element(text, is_shell ? "bash-input" : "command-name"),
	             args = element(text, "command-args");
	AUTO(freep)
	char *typed = xasprintf("%s%.*s%s%.*s", is_shell ? "!" : "", (int)name.len, name.ptr,
	                        args.len ? " " : "", (int)args.len, args.ptr);

	transcript_prompt(t, at, typed);
	t->turns.at[0].is_command = true;
	return true;
}

static bool read_claude_row(struct transcript *t, const json_t *row, int64_t at)
{
	bool is_queued = json_get_is(row, "attachment.type", "queued_command") &&
	                 json_get_is(row, "attachment.commandMode", "prompt");

	if (json_is_true(json_get(row, "isSidechain")) ||
	    (!is_queued && !json_get_is(row, "type", "user")))
		return false;
	AUTO(freep)
	char *text =
	        json_query_text(json_get(row, is_queued ? "attachment.prompt" : "message.content"));

	note_workflow(t, json_get(row, "toolUseResult"), at);
	return !json_is_true(json_get(row, "isMeta")) &&
	       !json_is_true(json_get(row, "isCompactSummary")) && read_command(t, at, text);
}

/* Until a Codex task's UserMessage has come, which older versions do not write, its prompt is taken
 * to be the latest message with the role of the user. */
static bool read_codex_row(struct transcript *t, const json_t *row)
{
	if (!t->awaits_prompt || !t->facts.in_turn || !json_get_is(row, "type", "response_item") ||
	    !json_get_is(row, "payload.role", "user"))
		return false;
	AUTO(freep) char *text = json_query_text(json_get(row, "payload.content"));

	if (*text != '<')
		text_set(&t->turns.at[0].prompt, text);
	return true;
}

/* When Gemini CLI resumes, it writes the conversation's id again, and then a row with the time. */
static void read_times(struct transcript *t, const json_t *row)
{
	int64_t updated_at = json_get_time(row, "$set.lastUpdated");

	if (json_get(row, "startTime"))
		t->opened_at = json_get_time(row, "startTime");
	if (json_get(row, "$set.sessionId")) {
		t->reopenings++;
		t->is_reopening = true;
	}
	if (t->is_reopening && updated_at) {
		t->opened_at = updated_at;
		t->is_reopening = false;
	}
	t->updated_at = MAX(t->updated_at, updated_at);
}

static bool read_gemini_row(struct transcript *t, const json_t *row, int64_t at)
{
	const char *type = json_get_text(row, "type");
	AUTO(freep) char *text = json_query_text(json_get(row, "content"));

	read_times(t, row);
	/* Without opened_at, the file's start was skipped, so this is not the first prompt. */
	if (streq(type, "user") && !t->facts.prompted && t->opened_at) {
		TEXT_SET_LINE(t->first_prompt, json_get_text(row, "id"));
	} else if (*t->first_prompt && json_get_is(row, "$rewindTo", t->first_prompt)) {
		t->facts.prompted = false;
		t->facts.is_new = true;
	} else if (streq(type, "error") && t->facts.is_new) {
		/* A first prompt that has failed is taken back. */
		transcript_fail(t, at, text, 0);
		t->facts.is_new = true;
		t->facts.prompted = false;
		return true;
	} else if (streq(type, "info") && starts_with(text, "Request cancelled")) {
		t->facts.in_turn = t->facts.prompted; /* a message before it looked like the end */
	}
	return false;
}

bool special_rows_read(const struct definition *definition, struct transcript *t, const json_t *row,
                       int64_t at)
{
	switch (definition->reader) {
	case READER_CLAUDE_CODE:
		return read_claude_row(t, row, at);
	case READER_CODEX:
		return read_codex_row(t, row);
	case READER_GEMINI:
		return read_gemini_row(t, row, at);
	default:
		return false;
	}
}
