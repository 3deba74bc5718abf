/* What claude-code.ini cannot say: Claude Code's tasks and workflows, which have files of their
 * own, and its commands, which are written as elements. */
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/claude_teammate.h"
#include "padi/sensors/agents/conversation.h"
#include "padi/sensors/agents/reader.h"

static void read_tasks(struct transcript_facts *f, const char *home)
{
	AUTO(freep) char *folder = xasprintf("%s/tasks/%s", home, f->id);
	AUTO(strv_free) struct strv paths = agent_files_glob(folder, "*.json");

	if (access(folder, F_OK) == 0)
		f->tasks = f->tasks_done = 0;
	for (size_t i = 0; i < paths.count; i++) {
		AUTO(json_decrefp) json_t *task = jsonl_whole(paths.items[i]);

		f->tasks += word_in(json_get_text(task, "status"), "pending in_progress completed");
		f->tasks_done += json_get_is(task, "status", "completed");
	}
}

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

static void count_agent(void *workflow, const json_t *row)
{
	struct workflow *w = workflow;

	w->agents = row ? w->agents + json_get_is(row, "type", "started") : 0;
}

/* A workflow's journal grows while it runs, and its summary is written when it ends. */
static void read_workflow(struct agent_files *af)
{
	struct transcript *t = &af->transcript;
	struct workflow *w = &t->facts.workflow;

	if (w->launched_at < af->proc.started_at || !*w->run) {
		*w = (struct workflow){ 0 };
		return;
	}
	AUTO(freep)
	char *dir = xstrndup(t->path, strlen(t->path) - MIN(strlen(t->path), strlen(".jsonl")));
	AUTO(freep) char *log = xasprintf("%s/subagents/workflows/%s/journal.jsonl", dir, w->run);
	AUTO(freep) char *summary_path = xasprintf("%s/workflows/%s.json", dir, w->run);

	if (*w->status && !streq(w->status, "running"))
		return;
	agent_files_watch(af, log);
	agent_files_watch(af, summary_path);
	AUTO(json_decrefp) json_t *summary = jsonl_whole(summary_path);
	jsonl_follow(&t->side_position, log, count_agent, w);
	TEXT_SET_LINE(w->status, *json_get_text(summary, "status")
	                                 ? json_get_text(summary, "status")
	                                 : "running");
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

/* A command counts as a turn only once it reaches the model. Returns false if text is none. */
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

static bool read_row(struct transcript *t, const json_t *row, int64_t at)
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

static void read_files(struct agent_files *af)
{
	AUTO(freep) char *home = agent_files_home(af);

	claude_teammate_select(af, home);
	conversation_read(af);
	if (!af->transcript.path)
		return;
	read_tasks(&af->transcript.facts, home);
	read_workflow(af);
}

const struct reader reader_claude = { .read_files = read_files, .read_row = read_row };
