#include "padi/git/remote_fetch.h"

#include <pthread.h>

#include "proto/lib/clock.h"
#include "proto/lib/list.h"

enum { FETCH_MS = 15000 };

#define FETCH "fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules"

struct fetch_result {
	int64_t ended_ms;
	struct error err;
};

/* The latest results for one remote of one repository, which all requests share. */
struct fetch_cache {
	LIST_ENTRY(fetch_cache) entry;
	char *key;
	pthread_mutex_t lock; /* also held during a fetch, as two would race to write the refs */
	struct fetch_result failed_listing, fetch;
};

static struct fetch_cache *lock_cache(const struct remote_fetch *remote)
{
	static LIST_HEAD(, fetch_cache) caches;
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	AUTO(freep)
	char *key = xasprintf("%s %s", remote->name, remote->context->view->repo.common_dir);
	struct fetch_cache *cache;

	pthread_mutex_lock(&lock);
	LIST_FOREACH(cache, &caches, entry)
		if (streq(cache->key, key))
			break;
	if (!cache) {
		cache = xcalloc(1, sizeof *cache);
		cache->key = xstrdup(key);
		pthread_mutex_init(&cache->lock, NULL);
		LIST_INSERT_HEAD(&caches, cache, entry);
	}
	pthread_mutex_unlock(&lock);
	pthread_mutex_lock(&cache->lock);
	return cache;
}

int64_t remote_fetch_timeout_ms(void)
{
	return clock_env_ms("KOLU_FETCH_TIMEOUT_MS", FETCH_MS);
}

static void *fetch_listing(void *context)
{
	struct remote_fetch *remote = context;
	struct child_request request = *remote->context->request;
	struct fetch_cache *cache = lock_cache(remote);

	if (cache->failed_listing.ended_ms > remote->context->requested_ms)
		remote->err = cache->failed_listing.err;
	pthread_mutex_unlock(&cache->lock);
	if (remote->err.kind)
		return NULL;

	request.timeout_ms = remote_fetch_timeout_ms() / (remote->is_secondary ? 3 : 1);
	remote->answered = !git_run_output(
	        &request,
	        WORDS("ls-remote", "--symref", "--", remote->name, "HEAD", "refs/heads/*"),
	        &remote->listing, &remote->err);
	if (!remote->answered) {
		buf_free(&remote->listing);
		cache = lock_cache(remote);
		cache->failed_listing = (struct fetch_result){ clock_now_ms(), remote->err };
		pthread_mutex_unlock(&cache->lock);
	}
	return NULL;
}

void remote_fetch_listings(struct remote_fetch *remotes, size_t count)
{
	pthread_t thread;

	if (!count)
		return;
	bool threaded = count > 1 && pthread_create(&thread, NULL, fetch_listing, remotes) == 0;
	if (!threaded)
		fetch_listing(remotes);
	remote_fetch_listings(remotes + 1, count - 1);
	if (threaded)
		pthread_join(thread, NULL);
}

/* Each line of a listing is "ID\tREF", and a symbolic ref also has a line "ref: TARGET\tREF".
 * Returns ref's ID or, with is_symbolic, the branch that is its TARGET. */
static char *find_in_listing(const struct remote_fetch *remote, const char *ref, bool is_symbolic)
{
	static const char SYMBOLIC[] = "ref: " LOCAL_REFS;

	for (struct bytes rest = buf_bytes(&remote->listing); rest.len;) {
		struct bytes taken = bytes_take_line(&rest);
		AUTO(freep) char *line = xstrndup((const char *)taken.ptr, taken.len - 1);
		char *name = line;
		const char *value = strsep(&name, "\t");

		if (streq_ptr(name, ref) && starts_with(value, SYMBOLIC) == is_symbolic)
			return xstrdup(value + (is_symbolic ? strlen(SYMBOLIC) : 0));
	}
	return NULL;
}

char *remote_fetch_listed_commit(const struct remote_fetch *remote, const char *branch)
{
	AUTO(freep) char *ref = xasprintf(LOCAL_REFS "%s", branch);

	return find_in_listing(remote, ref, false);
}

char *remote_fetch_listed_head(const struct remote_fetch *remote)
{
	return find_in_listing(remote, "HEAD", true);
}

static struct fetch_result run_fetch(const struct remote_fetch *remote, const char *const *words)
{
	struct child_request request = *remote->context->request;
	struct fetch_result result = { 0 };

	request.timeout_ms = remote_fetch_timeout_ms();
	git_run(&request, words, &result.err);
	result.ended_ms = clock_now_ms();
	return result;
}

void remote_fetch_all(struct remote_fetch *remote)
{
	/* Fetching a mirror would overwrite the local branches. */
	if (!remote->answered || remotes_flag(remote->context->view, remote->name, "mirror"))
		return;
	struct fetch_cache *cache = lock_cache(remote);
	if (cache->fetch.ended_ms <= remote->context->requested_ms)
		cache->fetch = run_fetch(remote, WORDS(FETCH, "--", remote->name));
	remote->err = cache->fetch.err;
	pthread_mutex_unlock(&cache->lock);
}

char *remote_fetch_branch(struct remote_fetch *remote, const char *branch)
{
	struct safe_view *view = remote->context->view;
	AUTO(freep) char *ref = xasprintf(REMOTE_REFS "%s/%s", remote->name, branch);
	AUTO(freep) char *refspec = xasprintf("+" LOCAL_REFS "%s:%s", branch, ref);
	AUTO(freep) char *wanted = remote_fetch_listed_commit(remote, branch);

	if (!wanted)
		return remote->answered ? NULL : revision_commit(view, ref);
	struct fetch_cache *cache = lock_cache(remote);
	AUTO(freep) char *had = revision_commit(view, ref);
	struct fetch_result result = { 0 };
	if (!streq_ptr(had, wanted))
		result = run_fetch(remote, WORDS(FETCH, "--refmap=", "--", remote->name, refspec));
	pthread_mutex_unlock(&cache->lock);

	/* The commits arrive even if the ref cannot be written, as when a stale REMOTE/fix is in
	 * the way of REMOTE/fix/parser. */
	char *arrived = result.err.kind ? revision_commit(view, wanted) : NULL;
	remote->err = arrived ? (struct error){ 0 } : result.err;
	return arrived ? arrived : revision_commit(view, ref);
}
