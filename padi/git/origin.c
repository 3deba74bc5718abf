#include "padi/git/origin.h"

#include <pthread.h>

#include "padi/base/settings.h"
#include "proto/base/clock.h"
#include "proto/base/list.h"

enum { FETCH_MS = 15000 };

/* A repository's last fetch. Two at once would fight over its refs. */
struct fetch {
	TAILQ_ENTRY(fetch) entry;
	char *common_dir;
	pthread_mutex_t turn;
	int64_t ended_ms;
	bool failed;
	struct error err;
};

static struct fetch *fetch_of(const char *common_dir)
{
	static TAILQ_HEAD(, fetch) fetches = TAILQ_HEAD_INITIALIZER(fetches);
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct fetch *f;

	pthread_mutex_lock(&lock);
	TAILQ_FOREACH(f, &fetches, entry)
		if (streq(f->common_dir, common_dir))
			break;
	if (!f) {
		f = xcalloc(1, sizeof *f);
		f->common_dir = xstrdup(common_dir);
		pthread_mutex_init(&f->turn, NULL);
		TAILQ_INSERT_TAIL(&fetches, f, entry);
	}
	pthread_mutex_unlock(&lock);
	return f;
}

static struct child_request over_the_network(const struct child_request *how)
{
	struct child_request bounded = *how;

	bounded.timeout_ms = settings_env_ms("KOLU_FETCH_TIMEOUT_MS", FETCH_MS);
	return bounded;
}

/* Returns a warning, or NULL. */
static char *fetch(const struct child_request *how, const char *common_dir, int64_t asked_ms)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	struct child_request bounded = over_the_network(how);
	struct fetch *f = fetch_of(common_dir);
	char *warning = NULL;

	pthread_mutex_lock(&f->turn);
	if (f->ended_ms <= asked_ms) {
		f->failed =
		        git_run(&bounded,
		                WORDS("fetch", "--quiet", "--no-auto-gc", "--no-write-fetch-head",
		                      "--no-recurse-submodules", "origin"),
		                &result, &f->err) != 0;
		f->ended_ms = clock_now_ms();
	}
	if (f->failed)
		warning =
		        xasprintf("origin was not fetched, so the branch may start behind it (%s)",
		                  f->err.message);
	pthread_mutex_unlock(&f->turn);
	return warning;
}

/* Only a clone is sure to have origin/HEAD, and a bare one has no remote branches at all. */
static char *ask_origin(const struct child_request *how)
{
	struct child_request bounded = over_the_network(how);
	AUTO(child_result_free) struct child_result result = { 0 };
	struct error ignored;

	git_run(&bounded, WORDS("ls-remote", "origin", "HEAD"), &result, &ignored);
	char *listing = buf_str(&result.out);
	char *tab = strchr(listing, '\t');

	if (!tab || !starts_with(tab, "\tHEAD"))
		return NULL;
	*tab = 0;
	return repository_commit(how, listing);
}

static char *default_commit(const struct child_request *how, bool online)
{
	char *commit = repository_commit(how, "refs/remotes/origin/HEAD");

	if (!commit && online)
		commit = ask_origin(how);
	if (commit)
		return commit;
	AUTO(freep) char *branch = repository_default_branch(how);
	return branch ? repository_commit(how, branch) : NULL;
}

char *origin_start_point(const struct child_request *how, const struct layout *layout,
                         const char *base, int64_t asked_ms, char **warning, struct error *err)
{
	AUTO(freep) char *url = git_ask(how, WORDS("config", "--get", "remote.origin.url"));
	char *commit = NULL;

	if (url)
		*warning = fetch(how, layout->common_dir, asked_ms);
	if (url && !base)
		commit = default_commit(how, !*warning);
	if (!commit)
		commit = repository_commit(how, base ? base : "HEAD");
	if (!commit && base)
		error_set(err, "bad-base", "the base '%s' names no commit in %s", base,
		          layout_root(layout));
	else if (!commit)
		error_set(err, "bad-base",
		          "%s has no commit to start a worktree from; make one first",
		          layout_root(layout));
	return commit;
}
