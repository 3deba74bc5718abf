#include "padi/sensors/agents/claude_work.h"

#include <unistd.h>

#include "padi/base/text.h"

static void count_task(void *facts, const char *path)
{
	AUTO(json_unref) json_t *task = jsonl_whole(path);
	struct transcript_facts *f = facts;

	f->tasks += word_in(json_text(task, "status"), "pending in_progress completed");
	f->tasks_done += json_says(task, "status", "completed");
}

void claude_read_tasks(struct transcript *t, const char *home)
{
	AUTO(freep) char *folder = xasprintf("%s/tasks/%s", home, t->facts.id);

	if (access(folder, F_OK) < 0)
		return;
	t->facts.tasks = t->facts.tasks_done = 0;
	reading_list(folder, "*.json", count_task, &t->facts);
}

void claude_note_workflow(struct transcript *t, const json_t *result, int64_t at)
{
	struct workflow *w = &t->facts.workflow;
	const char *run = json_text(result, "runId");

	if (!json_says(result, "taskType", "local_workflow") || !*run || strchr(run, '/'))
		return;
	*w = (struct workflow){ .launched_at = at };
	LINE_SET(w->run, run);
	LINE_SET(w->name, json_text(result, "workflowName"));
	t->side_position = (struct jsonl){ 0 };
}

static void count_agent(void *workflow, const json_t *row)
{
	struct workflow *w = workflow;

	w->agents = row ? w->agents + json_says(row, "type", "started") : 0;
}

/* A journal grows while it runs, and a summary is written at its end. */
void claude_read_workflow(struct reading *r)
{
	struct transcript *t = &r->talk;
	struct workflow *w = &t->facts.workflow;

	if (w->launched_at < r->who.started_at || !*w->run) {
		*w = (struct workflow){ 0 };
		return;
	}
	int stem = (int)(strlen(t->path) - strlen(".jsonl"));
	AUTO(freep)
	char *journal =
	        xasprintf("%.*s/subagents/workflows/%s/journal.jsonl", stem, t->path, w->run);
	AUTO(freep) char *ending = xasprintf("%.*s/workflows/%s.json", stem, t->path, w->run);

	if (*w->status && !streq(w->status, "running"))
		return;
	reading_watch(r, journal);
	reading_watch(r, ending);
	AUTO(json_unref) json_t *summary = jsonl_whole(ending);
	jsonl_follow(&t->side_position, journal, count_agent, w);
	LINE_SET(w->status,
	         *json_text(summary, "status") ? json_text(summary, "status") : "running");
}
