/* git_waitForChange, a long poll for a change in a checkout. Each path that calls wait on has a git
 * watch, which shares its inotify watches and scans with the terminals in that checkout. */
#include "padi/base/long_poll.h"
#include "padi/git/git_watch.h"
#include "padi/verbs/handlers.h"

enum {
	PATHS_MAX = 256,
	LINGER_MS = 10000, /* a path stays watched for this long, ready for the next call */
};

struct watched_path {
	TAILQ_ENTRY(watched_path) entry;
	char *path;
	struct git_watch *git;
	struct long_poll waiters;
	struct timer linger;
};

static TAILQ_HEAD(, watched_path) paths = TAILQ_HEAD_INITIALIZER(paths);
static size_t path_count;

static void unwatch_path(void *context)
{
	struct watched_path *w = context;

	TAILQ_REMOVE(&paths, w, entry);
	path_count--;
	git_watch_free(w->git);
	timer_free(&w->linger);
	free(w->path);
	free(w);
}

static void answer(void *context, struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct watched_path *w = context;
	struct checkout_version now = git_watch_version(w->git);

	pack_str(&out, "root", now.top);
	pack_int(&out, "version", now.version);
	pack_int(&out, "indexVersion", now.index_version);
	call_reply(call, &out);
	if (long_poll_is_empty(&w->waiters))
		timer_start(&w->linger, LINGER_MS);
}

static void on_git_changed(void *context)
{
	struct watched_path *w = context;

	if (git_watch_is_resolved(w->git))
		long_poll_wake(&w->waiters, "since", git_watch_version(w->git).version);
}

/* Find or add the path. At the limit it replaces one without calls; NULL if there is none. */
static struct watched_path *watch_path(const char *path)
{
	struct watched_path *w, *idle = NULL;

	TAILQ_FOREACH(w, &paths, entry) {
		if (streq(w->path, path))
			return w;
		if (!idle && long_poll_is_empty(&w->waiters))
			idle = w;
	}
	if (path_count == PATHS_MAX && !idle)
		return NULL;
	if (path_count == PATHS_MAX)
		unwatch_path(idle);
	w = xcalloc(1, sizeof *w);
	w->path = xstrdup(path);
	w->git = git_watch_new(on_git_changed, w);
	long_poll_init(&w->waiters, answer, w);
	timer_init(&w->linger, unwatch_path, w);
	TAILQ_INSERT_TAIL(&paths, w, entry);
	path_count++;
	return w;
}

void verb_git_wait(struct call *call)
{
	AUTO(freep) char *path = value_strdup(call->args, "repoPath");

	if (*path != '/') {
		call_fail(call, ERR_RELATIVE_REPO,
		          "the repository's path must be absolute, not '%s'", path);
		return;
	}
	struct watched_path *w = watch_path(path);
	if (!w) {
		call_fail(call, ERR_BUSY, "calls already wait on %d other paths", PATHS_MAX);
		return;
	}
	long_poll_add(&w->waiters, call);
	timer_stop(&w->linger);
	git_watch_set_directory(w->git, path);
	on_git_changed(w);
}
