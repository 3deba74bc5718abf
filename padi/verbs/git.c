/* The verbs that read a checkout, and list and remove worktrees. The work runs on another thread.
 * It reads the call's arguments, which stay valid until the reply. */
#include "padi/base/path_queue.h"
#include "padi/git/checkout_watch.h"
#include "padi/git/tool_diff.h"
#include "padi/git/tool_files.h"
#include "padi/git/tool_status.h"
#include "padi/git/worktree_rm.h"
#include "padi/terminal/observe.h"
#include "padi/verbs/handlers.h"

typedef int checkout_reader(const struct repo_layout *repo, value *args, struct pack *out,
                            struct error *err);

static checkout_reader *const READERS[VERBS] = {
	[VERB_GIT_STATUS] = tool_status_get,
	[VERB_GIT_DIFF] = tool_diff_get,
	[VERB_FS_LIST] = tool_files_list,
	[VERB_FS_READ] = tool_files_read_text,
	[VERB_FS_READ_BYTES] = tool_files_read_bytes,
};

struct git_request {
	struct call *call;
	char *path;
	struct strv terminals; /* for the worktree verbs, as for worktree_find_terminals */
	struct pack out;
};

static int run(void *context, struct error *err)
{
	AUTO(repo_layout_free) struct repo_layout repo = { 0 };
	struct git_request *q = context;

	if (repo_layout_find(q->path, &repo, err) < 0)
		return -1;
	if (q->call->verb == VERB_WORKTREE_LIST)
		return worktree_list(&repo, &q->terminals, &q->out, err);
	if (q->call->verb == VERB_WORKTREE_REMOVE)
		return worktree_rm(&repo, &q->terminals, q->call->args, &q->out, err);
	if (!repo.top)
		return FAIL(err, ERR_NOT_A_REPOSITORY,
		            "%s has no files checked out; name a worktree of it", repo.main_root);
	return READERS[q->call->verb](&repo, q->call->args, &q->out, err);
}

static void answer(void *context, const struct error *err)
{
	AUTO(pack_free) struct pack details = { 0 };
	struct git_request *q = context;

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

void verb_read_checkout(struct call *call)
{
	struct git_request *q = xcalloc(1, sizeof *q);

	*q = (struct git_request){ .call = call, .path = value_strdup(call->args, "repoPath") };
	path_queue_run(q->path, run, answer, q);
}

/* Add "ID DIRECTORY" for the terminal's directory, and for its agent's. */
static void add_directories(struct terminal *t, struct strv *out)
{
	const struct record *r = terminal_record(t);

	if (r->life.state == LIFE_EXITED || r->life.state == LIFE_STARTING)
		return;
	terminal_observe(t);
	const char *directory = terminal_observed(t)->directory ? terminal_observed(t)->directory
	                                                        : r->saved.directory;
	if (directory)
		strv_take(out, xasprintf("%s %s", r->id, directory));
	if (r->agent.directory)
		strv_take(out, xasprintf("%s %s", r->id, r->agent.directory));
}

void verb_worktrees(struct call *call)
{
	struct git_request *q = xcalloc(1, sizeof *q);
	struct terminal *t;

	*q = (struct git_request){ .call = call, .path = value_strdup(call->args, "repo") };
	TERMINAL_FOREACH(t)
		add_directories(t, &q->terminals);
	path_queue_run(q->path, run, answer, q);
}

void verb_git_cost(struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };

	pack_list(&out, "checkouts");
	checkout_watch_describe_costs(&out);
	call_reply(call, &out);
}
