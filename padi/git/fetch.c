#include "padi/git/fetch.h"

#include <pthread.h>

#include "padi/base/text.h"
#include "proto/lib/clock.h"
#include "proto/lib/list.h"

enum { FETCH_MS = 15000 };

#define FETCH "fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules"

struct outcome {
	int64_t ended_ms;
	struct error err; /* its kind is empty on success */
};

/* What requests share about one remote of one repository. */
struct shared {
	TAILQ_ENTRY(shared) entry;
	char *key;
	pthread_mutex_t lock; /* also held during a fetch, as two would fight over the refs */
	struct outcome failed_listing, fetch;
};

static struct shared *lock_shared(const struct remote *r)
{
	static TAILQ_HEAD(, shared) all = TAILQ_HEAD_INITIALIZER(all);
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	AUTO(freep) char *key = xasprintf("%s %s", r->name, r->network->view->layout.common_dir);
	struct shared *s;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(s, &all, entry)
		if (streq(s->key, key))
			break;
	if (!s) {
		s = xcalloc(1, sizeof *s);
		s->key = xstrdup(key);
		pthread_mutex_init(&s->lock, NULL);
		TAILQ_INSERT_TAIL(&all, s, entry);
	}
	pthread_mutex_unlock(&lock);
	pthread_mutex_lock(&s->lock);
	return s;
}

int64_t fetch_timeout_ms(void)
{
	return clock_env_ms("KOLU_FETCH_TIMEOUT_MS", FETCH_MS);
}

static void *list(void *context)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct remote *r = context;
	struct child_request how = *r->network->how;
	struct shared *s = lock_shared(r);

	if (s->failed_listing.ended_ms > r->network->asked_ms)
		r->err = s->failed_listing.err;
	pthread_mutex_unlock(&s->lock);
	if (r->err.kind)
		return NULL;

	how.timeout_ms = fetch_timeout_ms() / (r->is_minor ? 3 : 1);
	r->answered =
	        git_run(&how, WORDS("ls-remote", "--symref", "--", r->name, "HEAD", "refs/heads/*"),
	                &result, &r->err) == 0;
	if (r->answered)
		buf_puts(&r->listing, buf_str(&result.out));
	else {
		s = lock_shared(r);
		s->failed_listing = (struct outcome){ clock_now_ms(), r->err };
		pthread_mutex_unlock(&s->lock);
	}
	return NULL;
}

void fetch_listings(struct remote *remotes, size_t count)
{
	pthread_t thread;

	if (!count)
		return;
	bool threaded = count > 1 && pthread_create(&thread, NULL, list, remotes) == 0;
	if (!threaded)
		list(remotes);
	fetch_listings(remotes + 1, count - 1);
	if (threaded)
		pthread_join(thread, NULL);
}

/* A line is "ID\tREF", or for a symbolic ref also "ref: TARGET\tREF". Returns the ID, or with
 * is_symbolic the branch that TARGET is. */
static char *listed(const struct remote *r, const char *ref, bool is_symbolic)
{
	static const char SYMBOLIC[] = "ref: " LOCAL_REFS;

	for (struct bytes rest = buf_bytes(&r->listing); rest.len;) {
		struct bytes taken = bytes_take_line(&rest);
		AUTO(freep) char *line = xstrndup((const char *)taken.ptr, taken.len - 1);
		char *name = line;
		const char *value = strsep(&name, "\t");

		if (same_text(name, ref) && starts_with(value, SYMBOLIC) == is_symbolic)
			return xstrdup(value + (is_symbolic ? strlen(SYMBOLIC) : 0));
	}
	return NULL;
}

char *fetch_listed_commit(const struct remote *r, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(LOCAL_REFS "%s", branch);

	return listed(r, ref, false);
}

char *fetch_listed_head(const struct remote *r)
{
	return listed(r, "HEAD", true);
}

static struct outcome fetch(const struct remote *r, const char *const *words)
{
	struct child_request how = *r->network->how;
	struct outcome outcome = { 0 };

	how.timeout_ms = fetch_timeout_ms();
	repository_run(&how, words, &outcome.err);
	outcome.ended_ms = clock_now_ms();
	return outcome;
}

void fetch_all(struct remote *r)
{
	/* A mirror's fetch would overwrite the local branches. */
	if (!r->answered || remotes_flag(r->network->view, r->name, "mirror"))
		return;
	struct shared *s = lock_shared(r);
	if (s->fetch.ended_ms <= r->network->asked_ms)
		s->fetch = fetch(r, WORDS(FETCH, "--", r->name));
	r->err = s->fetch.err;
	pthread_mutex_unlock(&s->lock);
}

char *fetch_branch(struct remote *r, const char *branch)
{
	struct git_view *view = r->network->view;
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", r->name, branch);
	AUTO(freep) char *refspec = xasprintf("+" LOCAL_REFS "%s:%s", branch, ref);
	AUTO(freep) char *wanted = fetch_listed_commit(r, branch);

	if (!wanted)
		return r->answered ? NULL : repository_commit(view, ref);
	struct shared *s = lock_shared(r);
	AUTO(freep) char *had = repository_commit(view, ref);
	struct outcome outcome = { 0 };
	if (!same_text(had, wanted))
		outcome = fetch(r, WORDS(FETCH, "--refmap=", "--", r->name, refspec));
	pthread_mutex_unlock(&s->lock);

	/* The commits arrive even if the ref cannot be written, as when a stale REMOTE/fix is in
	 * the way of REMOTE/fix/parser. */
	char *arrived = outcome.err.kind ? repository_commit(view, wanted) : NULL;
	r->err = arrived ? (struct error){ 0 } : outcome.err;
	return arrived ? arrived : repository_commit(view, ref);
}
