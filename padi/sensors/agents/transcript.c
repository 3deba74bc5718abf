#include "padi/sensors/agents/transcript.h"

#include <ctype.h>

#include "padi/base/text.h"

void transcript_free(struct transcript *t)
{
	free(t->path);
	free(t->directory);
	transcript_turns_free(&t->turns);
	*t = (struct transcript){ 0 };
}

void transcript_move(struct transcript *to, struct transcript *from)
{
	transcript_free(to);
	*to = *from;
	*from = (struct transcript){ 0 };
}

bool transcript_select(struct transcript *t, const char *id)
{
	if (!isalnum((uint8_t)*id) || strlen(id) >= sizeof t->facts.id)
		return false;
	for (const char *at = id; *at; at++)
		if (!isalnum((uint8_t)*at) && *at != '-' && *at != '_')
			return false;
	if (!streq(id, t->facts.id)) {
		transcript_free(t);
		TEXT_SET_LINE(t->facts.id, id);
	}
	return true;
}

bool transcript_select_file(struct transcript *t, const char *id, const char *path)
{
	if (!transcript_select(t, id))
		return false;
	text_set(&t->path, path);
	return true;
}

void transcript_restart(struct transcript *t)
{
	struct transcript empty = { .path = t->path,
		                    .opened_at = t->opened_at,
		                    .is_candidate = t->is_candidate };

	TEXT_SET_LINE(empty.facts.id, t->facts.id);
	t->path = NULL;
	transcript_move(t, &empty);
}

static void note_event(struct transcript *t, int64_t at, bool in_turn)
{
	t->facts.prompted = true;
	t->facts.is_new = false;
	t->facts.in_turn = in_turn;
	t->facts.in_tool = t->facts.in_background = t->ends_in_message = false;
	t->facts.changed_at = at;
	*t->facts.request = 0;
	if (!in_turn)
		return;
	/* A turn goes on after a failure if the agent repeats the request. */
	t->turns.at[0].outcome = OUTCOME_RUNNING;
	t->turns.at[0].is_limited = false;
	text_set(&t->turns.at[0].error, NULL);
}

void transcript_prompt(struct transcript *t, int64_t at, const char *text)
{
	/* The time identifies the turn, so prompts from one millisecond are spread over the next.
	 */
	if (at <= t->facts.prompt_at && t->facts.prompt_at - at < TRANSCRIPT_TURNS)
		at = t->facts.prompt_at + 1;
	/* A prompt that is typed during a turn may take it over. */
	transcript_end(t, MAX(at, t->facts.changed_at),
	               t->ends_in_message ? OUTCOME_DONE : OUTCOME_INTERRUPTED);
	transcript_turns_push(&t->turns, at);
	note_event(t, at, true);
	t->facts.prompt_at = at;
	t->facts.tool_calls = 0;
	t->awaits_prompt = false;
	t->turns.at[0].prompt = xstrdup(text);
}

void transcript_reply(struct transcript *t, int64_t at, const char *text)
{
	if (!*text)
		return;
	note_event(t, at, true);
	t->ends_in_message = true;
	t->turns.at[0].is_command = false;
	transcript_turn_add_message(&t->turns.at[0], text);
}

static void count_tasks(struct transcript *t, const json_t *list)
{
	if (!json_is_array(list))
		return;
	t->facts.tasks = t->facts.tasks_done = 0;
	for (size_t i = 0; i < json_array_size(list); i++) {
		const char *status = json_get_text(json_array_get(list, i), "status");

		t->facts.tasks += !streq(status, "cancelled");
		t->facts.tasks_done += streq(status, "completed");
	}
}

void transcript_question(struct transcript *t, const char *question)
{
	AUTO(freep) char *request = xasprintf("answer: %s", question);

	if (*question)
		text_set_question(t->facts.request, sizeof t->facts.request, bytes_of(request));
}

static const char *join_lines(const json_t *list, struct buf *out)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		AUTO(freep)
		char *other = json_is_string(item) ? NULL : json_dumps(item, JSON_ENCODE_ANY);

		buf_printf(out, "%s%s", i ? "\n" : "", other ? other : json_get_text(item, ""));
	}
	return buf_str(out);
}

/* The agents name their tools differently, but use the same few names for the arguments. */
void transcript_tool_call(struct transcript *t, int64_t at, const char *tool, const json_t *input)
{
	static const char *const TARGETS[] = { "command",  "cmd",  "file_path",
		                               "filePath", "path", "url" };
	const char *question =
	        json_get_text(json_array_get(json_get(input, "questions"), 0), "question");
	const char *target = "";

	note_event(t, at, true);
	t->facts.in_tool = true;
	t->facts.tool_calls++;
	t->turns.at[0].is_command = false;
	if (!t->turns.at[0].first_tool_at)
		t->turns.at[0].first_tool_at = at;
	for (size_t i = 0; i < COUNT(TARGETS) && !*target; i++)
		target = json_get_text(input, TARGETS[i]);
	AUTO(buf_free) struct buf commands = { 0 };

	if (!*target)
		target = join_lines(json_get(input, "commands"), &commands);
	AUTO(freep) char *request = xasprintf("approve %s%s%s", tool, *target ? ": " : "", target);

	text_set_question(t->facts.request, sizeof t->facts.request, bytes_of(request));
	transcript_question(t, question);
	count_tasks(t, json_get(input, "todos"));
	count_tasks(t, json_get(input, "plan"));
}

void transcript_tool_result(struct transcript *t, int64_t at)
{
	note_event(t, at, true);
}

void transcript_usage(struct transcript *t, const char *id, int64_t tokens)
{
	bool is_repeated = *id && streq(id, t->last_request.id);

	t->turns.at[0].tokens += tokens - (is_repeated ? t->last_request.tokens : 0);
	TEXT_SET_LINE(t->last_request.id, id);
	t->last_request.tokens = tokens;
}

void transcript_end(struct transcript *t, int64_t at, enum turn_outcome outcome)
{
	if (!t->facts.in_turn)
		return;
	note_event(t, at, false);
	t->turns.at[0].outcome = outcome;
	t->turns.at[0].ended_at = at;
}

void transcript_fail(struct transcript *t, int64_t at, const char *error, int64_t status)
{
	struct transcript_turn *turn = &t->turns.at[0];

	if (!t->facts.in_turn)
		return;
	text_set(&turn->error, *error ? error : NULL);
	turn->is_command = false;
	turn->is_limited = status == 429 || starts_with(error, "429") ||
	                   strcasestr(error, "rate limit") || strcasestr(error, "usage limit") ||
	                   strstr(error, "Too Many Requests") ||
	                   strstr(error, "RESOURCE_EXHAUSTED");
	transcript_end(t, at, OUTCOME_FAILED);
}
