/* git_waitForChange: calls that wait on the git sensor, whose watches and scans they share with the
 * terminals. */
#include "padi/sensors/git/git.h"
#include "padi/verbs/handlers.h"

enum {
	FOLLOWED_MAX = 256,
	/* Where no terminal is, this keeps the watches from one call to the next. */
	LINGER_MS = 10000,
};

struct waiter {
	TAILQ_ENTRY(waiter) entry;
	struct followed *followed;
	struct call *call;
	struct watch timeout;
};

struct followed {
	TAILQ_ENTRY(followed) entry;
	char *path;
	struct git_watch *git;
	TAILQ_HEAD(, waiter) waiters;
	struct watch stirred, linger;
};

static TAILQ_HEAD(, followed) all = TAILQ_HEAD_INITIALIZER(all);
static size_t followed_count;

static void forget(void *context)
{
	struct followed *f = context;

	TAILQ_REMOVE(&all, f, entry);
	followed_count--;
	git_watch_free(f->git);
	watch_free(&f->stirred);
	watch_free(&f->linger);
	free(f->path);
	free(f);
}

static void answer(void *context)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct waiter *w = context;
	struct followed *f = w->followed;
	struct edition now = git_watch_edition(f->git);

	pack_str(&out, "root", now.top);
	pack_int(&out, "version", now.version);
	pack_int(&out, "indexVersion", now.index_version);
	w->call->abandoned = NULL;
	call_reply(w->call, &out);
	TAILQ_REMOVE(&f->waiters, w, entry);
	watch_free(&w->timeout);
	free(w);
	if (TAILQ_EMPTY(&f->waiters))
		timer_start(&f->linger, LINGER_MS);
}

static void answer_those_behind(void *context)
{
	struct followed *f = context;
	struct edition now = git_watch_edition(f->git);
	struct waiter *w, *next;

	TAILQ_FOREACH_SAFE(w, &f->waiters, entry, next)
		if (git_watch_is_settled(f->git) &&
		    value_int(w->call->args, "since", -1) != now.version)
			answer(w);
}

static void on_stirred(void *context)
{
	struct followed *f = context;

	timer_ensure(&f->stirred, 0);
}

static void on_abandoned(struct call *call)
{
	answer(call->data);
}

/* NULL if too many are followed. */
static struct followed *follow(const char *path)
{
	struct followed *f, *idle = NULL;

	TAILQ_FOREACH(f, &all, entry) {
		if (streq(f->path, path))
			return f;
		if (!idle && TAILQ_EMPTY(&f->waiters))
			idle = f;
	}
	if (followed_count == FOLLOWED_MAX && !idle)
		return NULL;
	if (followed_count == FOLLOWED_MAX)
		forget(idle);
	f = xcalloc(1, sizeof *f);
	f->path = xstrdup(path);
	f->git = git_watch_new(on_stirred, f);
	TAILQ_INIT(&f->waiters);
	timer_init(&f->stirred, answer_those_behind, f);
	timer_init(&f->linger, forget, f);
	TAILQ_INSERT_TAIL(&all, f, entry);
	followed_count++;
	return f;
}

void verb_git_wait(struct call *call)
{
	AUTO(freep) char *path = value_strdup(call->args, "repoPath");

	if (*path != '/') {
		call_fail(call, "relative-repo", "the repository's path must be absolute, not '%s'",
		          path);
		return;
	}
	struct followed *f = follow(path);
	if (!f) {
		call_fail(call, "busy", "calls already wait on %d other paths", FOLLOWED_MAX);
		return;
	}
	struct waiter *w = xcalloc(1, sizeof *w);

	*w = (struct waiter){ .followed = f, .call = call };
	call->data = w;
	call->abandoned = on_abandoned;
	timer_init(&w->timeout, answer, w);
	if (value_get(call->args, "timeoutMs"))
		timer_start(&w->timeout, value_int(call->args, "timeoutMs", 0));
	TAILQ_INSERT_TAIL(&f->waiters, w, entry);
	watch_set(&f->linger, false);
	git_watch_move(f->git, path);
	on_stirred(f);
}
