/* What claude-code.ini cannot say: Claude Code's tasks and workflows, which have files of their
 * own, and the conversation of a teammate. */
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/agents/claude_teammate.h"
#include "padi/sensors/agents/conversation.h"
#include "padi/sensors/agents/reader.h"

static void read_tasks(struct transcript_facts *f, const char *home)
{
	AUTO(freep) char *folder = xasprintf("%s/tasks/%s", home, f->id);
	AUTO(strv_free) struct strv paths = agent_path_glob_in(folder, "*.json");

	if (access(folder, F_OK) == 0)
		f->tasks = f->tasks_done = 0;
	for (size_t i = 0; i < paths.count; i++) {
		AUTO(json_decrefp) json_t *task = jsonl_whole(paths.items[i]);

		f->tasks += word_in(json_get_text(task, "status"), "pending in_progress completed");
		f->tasks_done += json_get_is(task, "status", "completed");
	}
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

const struct reader reader_claude = { .read_files = read_files };
