/* git_waitForChange: calls that wait on the git sensor, whose watches and scans they share with the
 * terminals. */
#include "padi/base/long_poll.h"
#include "padi/git/git_watch.h"
#include "padi/verbs/handlers.h"

enum {
	FOLLOWED_MAX = 256,
	/* Where no terminal is, this keeps the watches from one call to the next. */
	LINGER_MS = 10000,
};

struct followed {
	TAILQ_ENTRY(followed) entry;
	char *path;
	struct git_watch *git;
	struct long_poll waiters;
	struct timer linger;
};

static TAILQ_HEAD(, followed) all = TAILQ_HEAD_INITIALIZER(all);
static size_t followed_count;

static void forget(void *context)
{
	struct followed *f = context;

	TAILQ_REMOVE(&all, f, entry);
	followed_count--;
	git_watch_free(f->git);
	timer_free(&f->linger);
	free(f->path);
	free(f);
}

static void answer(void *context, struct call *call)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct followed *f = context;
	struct checkout_version now = git_watch_version(f->git);

	pack_str(&out, "root", now.top);
	pack_int(&out, "version", now.version);
	pack_int(&out, "indexVersion", now.index_version);
	call_reply(call, &out);
	if (long_poll_is_empty(&f->waiters))
		timer_start(&f->linger, LINGER_MS);
}

static void on_stirred(void *context)
{
	struct followed *f = context;

	if (git_watch_is_resolved(f->git))
		long_poll_wake(&f->waiters, "since", git_watch_version(f->git).version);
}

/* NULL if too many are followed. */
static struct followed *follow(const char *path)
{
	struct followed *f, *idle = NULL;

	TAILQ_FOREACH(f, &all, entry) {
		if (streq(f->path, path))
			return f;
		if (!idle && long_poll_is_empty(&f->waiters))
			idle = f;
	}
	if (followed_count == FOLLOWED_MAX && !idle)
		return NULL;
	if (followed_count == FOLLOWED_MAX)
		forget(idle);
	f = xcalloc(1, sizeof *f);
	f->path = xstrdup(path);
	f->git = git_watch_new(on_stirred, f);
	long_poll_init(&f->waiters, answer, f);
	timer_init(&f->linger, forget, f);
	TAILQ_INSERT_TAIL(&all, f, entry);
	followed_count++;
	return f;
}

void verb_git_wait(struct call *call)
{
	AUTO(freep) char *path = value_strdup(call->args, "repoPath");

	if (*path != '/') {
		call_fail(call, ERR_RELATIVE_REPO,
		          "the repository's path must be absolute, not '%s'", path);
		return;
	}
	struct followed *f = follow(path);
	if (!f) {
		call_fail(call, ERR_BUSY, "calls already wait on %d other paths", FOLLOWED_MAX);
		return;
	}
	long_poll_add(&f->waiters, call);
	timer_stop(&f->linger);
	git_watch_set_directory(f->git, path);
	on_stirred(f);
}
