/* The verbs on repositories. Each is answered from another thread's work, which reads the call's
 * arguments: they stay as they are until the answer. */
#include "padi/base/path_queue.h"
#include "padi/git/checkout_state.h"
#include "padi/git/tool_diff.h"
#include "padi/git/tool_files.h"
#include "padi/git/tool_status.h"
#include "padi/git/worktree_rm.h"
#include "padi/terminal/observe.h"
#include "padi/verbs/handlers.h"

typedef int reading(const struct repo_layout *l, value *args, struct pack *out, struct error *err);

struct inquiry {
	struct call *call;
	char *path;
	reading *read;         /* of a checkout */
	struct strv terminals; /* for the worktree verbs */
	struct pack out;
};

static int read_checkout(void *context, struct error *err)
{
	AUTO(repo_layout_free) struct repo_layout l = { 0 };
	struct inquiry *q = context;

	if (repo_layout_find(q->path, &l, err) < 0)
		return -1;
	if (!l.top)
		return FAIL(err, ERR_NOT_A_REPOSITORY,
		            "%s has no files checked out; name a worktree of it", l.main_root);
	return q->read(&l, q->call->args, &q->out, err);
}

static int tend_worktrees(void *context, struct error *err)
{
	AUTO(repo_layout_free) struct repo_layout l = { 0 };
	struct inquiry *q = context;

	if (repo_layout_find(q->path, &l, err) < 0)
		return -1;
	if (q->call->verb == VERB_WORKTREE_LIST)
		return worktree_list(&l, &q->terminals, &q->out, err);
	return worktree_rm(&l, &q->terminals, q->call->args, &q->out, err);
}

static void answer(void *context, const struct error *err)
{
	AUTO(pack_free) struct pack details = { 0 };
	struct inquiry *q = context;

	if (err && err->kind == ERR_RELATIVE_REPO)
		pack_str(&details, "repo", q->path);
	if (err)
		call_error_with(q->call, err, &details);
	else
		call_reply(q->call, &q->out);
	pack_free(&q->out);
	strv_free(&q->terminals);
	free(q->path);
	free(q);
}

static void inquire(struct call *call, reading *read)
{
	struct inquiry *q = xcalloc(1, sizeof *q);

	*q = (struct inquiry){ .call = call,
		               .path = value_strdup(call->args, "repoPath"),
		               .read = read };
	path_queue_run(q->path, read_checkout, answer, q);
}

void verb_git_status(struct call *call)
{
	inquire(call, tool_status_get);
}

void verb_git_diff(struct call *call)
{
	inquire(call, tool_diff_get);
}

void verb_fs_list(struct call *call)
{
	inquire(call, tool_files_list);
}

void verb_fs_read(struct call *call)
{
	inquire(call, tool_files_read_text);
}

void verb_fs_read_bytes(struct call *call)
{
	inquire(call, tool_files_read_bytes);
}

static void note_whereabouts(struct terminal *t, struct strv *places)
{
	const struct record *r = terminal_record(t);

	if (r->life.state == LIFE_EXITED || r->life.state == LIFE_STARTING)
		return;
	terminal_observe(t);
	const char *directory = terminal_observed(t)->directory ? terminal_observed(t)->directory
	                                                        : r->saved.directory;
	if (directory)
		strv_take(places, xasprintf("%s %s", r->id, directory));
	if (r->agent.directory)
		strv_take(places, xasprintf("%s %s", r->id, r->agent.directory));
}

void verb_worktrees(struct call *call)
{
	struct inquiry *q = xcalloc(1, sizeof *q);
	struct terminal *t;

	*q = (struct inquiry){ .call = call, .path = value_strdup(call->args, "repo") };
	TERMINAL_FOREACH(t)
		note_whereabouts(t, &q->terminals);
	path_queue_run(q->path, tend_worktrees, answer, q);
}

void verb_git_cost(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };

	pack_list(&out, "checkouts");
	checkout_state_describe_costs(&out);
	call_reply(call, &out);
}
