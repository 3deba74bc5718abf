#include "padi/git/git_watch.h"

#include <sys/stat.h>

#include "padi/base/debounced_job.h"
#include "padi/git/git_run.h"
#include "padi/git/inotify_set.h"

enum { QUIET_MS = 5, REFRESH_MS = 30000 };

/* Which repository a directory is in. All the watches on that directory share it. */
struct repo_lookup {
	LIST_ENTRY(repo_lookup) entry;
	char *directory;
	unsigned references;
	struct checkout_watch *checkout; /* NULL if there is none, or until it is known */
	bool searched;
	struct debounced_job job;
	struct inotify_set *watches;
	/* The job's thread owns these while it runs. */
	struct repo_layout found;
	bool may_be_cloned_again; /* the directory has been in a repository, or has been missing */
};

struct git_watch {
	LIST_ENTRY(git_watch) entry;
	loop_fn *changed;
	void *context;
	struct repo_lookup *lookup;
	/* Kept until a new lookup has a result, so a cd within a repository changes nothing. */
	struct checkout_watch *checkout;
};

static LIST_HEAD(, repo_lookup) lookups;
static LIST_HEAD(, git_watch) git_watches;

/* Whether unrelated programs create files in the folder all day, each of which would wake padi.
 * That is assumed of sticky folders such as /tmp, and of the root, the home and its parents unless
 * the terminal is in that very folder. The home is watched anyway if may_be_cloned_again. */
static bool is_too_busy_to_watch(const struct repo_lookup *lookup, const char *folder)
{
	const char *home = getenv("HOME"), *rest = home ? path_below(home, folder) : NULL;
	struct stat st;

	if (stat(folder, &st) < 0 || (st.st_mode & S_ISVTX))
		return true;
	if (streq(folder, lookup->directory))
		return false;
	return streq(folder, "/") || (rest && (*rest || !lookup->may_be_cloned_again));
}

/* Watch the names that make a folder a git directory. */
static void watch_git_dir(struct repo_lookup *lookup, const char *git_dir)
{
	for (const char *const *name = WORDS("objects", "refs", "commondir", "HEAD"); *name; name++)
		inotify_set_add_name(lookup->watches, git_dir, *name);
}

/* A deleted directory gets no event of its own while a process is in it, so its parents are
 * watched. Going from the top down leaves no moment at which one of them could change unseen. */
static void watch_parents(struct repo_lookup *lookup)
{
	const char *path = lookup->directory;

	for (const char *slash = path; *path && (slash = strchr(slash + 1, '/'));) {
		AUTO(freep) char *folder = xstrndup(path, (size_t)(slash - path));
		AUTO(freep) char *next = xstrndup(slash + 1, strcspn(slash + 1, "/"));

		if (!is_too_busy_to_watch(lookup, folder))
			inotify_set_add_name(lookup->watches, folder, next);
	}
}

static void watch_searched_folder(void *context, const char *folder)
{
	struct repo_lookup *lookup = context;

	if (is_too_busy_to_watch(lookup, folder) && !path_exists(folder, ".git"))
		return;
	inotify_set_add_name(lookup->watches, folder, ".git");
	if (streq(folder, lookup->directory))
		watch_git_dir(lookup, folder);

	/* git creates .git before the repository that it leads to, so that is watched too. */
	AUTO(freep) char *link = path_read_line(folder, ".git");
	const char *target =
	        link && starts_with(link, "gitdir: ") ? link + strlen("gitdir: ") : ".git";
	AUTO(freep) char *git_dir = xasprintf("%s/%s", *target == '/' ? "" : folder, target);
	if (link || path_exists(folder, ".git"))
		inotify_set_add_file(lookup->watches, folder, ".git", 0);
	watch_git_dir(lookup, git_dir);
}

static int search(void *context, struct error *err UNUSED)
{
	struct repo_lookup *lookup = context;

	inotify_set_begin(lookup->watches);
	lookup->may_be_cloned_again |= !path_exists(lookup->directory, ".");
	watch_parents(lookup);
	int rc = repo_layout_search(lookup->directory, watch_searched_folder, lookup,
	                            &lookup->found);
	lookup->may_be_cloned_again |= rc == 0;
	inotify_set_end(lookup->watches);
	return 0;
}

/* A lookup whose job is running is freed when the job ends. */
static void free_if_unused(struct repo_lookup *lookup)
{
	if (lookup->references)
		return;
	checkout_watch_unref(lookup->checkout);
	lookup->checkout = NULL;
	lookup->searched = false;
	if (debounced_job_is_running(&lookup->job))
		return;
	LIST_REMOVE(lookup, entry);
	debounced_job_free(&lookup->job);
	inotify_set_free(lookup->watches);
	free(lookup->directory);
	free(lookup);
}

bool git_watch_is_resolved(const struct git_watch *watch)
{
	return watch->lookup &&
	       (watch->lookup->searched || debounced_job_is_stale(&watch->lookup->job));
}

static void adopt_lookup_result(struct git_watch *watch)
{
	struct checkout_watch *before = watch->checkout;

	if (!git_watch_is_resolved(watch))
		return;
	watch->checkout = checkout_watch_ref(watch->lookup->checkout);
	checkout_watch_unref(before);
}

/* source is a lookup or a checkout. */
static void notify_watches(void *source)
{
	struct git_watch *watch;

	LIST_FOREACH(watch, &git_watches, entry) {
		if (source == watch->lookup)
			adopt_lookup_result(watch);
		if (source == watch->lookup || source == watch->checkout)
			watch->changed(watch->context);
	}
}

static void on_searched(void *context, const struct error *err UNUSED)
{
	struct repo_lookup *lookup = context;
	struct checkout_watch *before = lookup->checkout;
	bool is_wanted = lookup->found.git_dir && lookup->references;

	lookup->checkout = is_wanted ? checkout_watch_get(&lookup->found, notify_watches) : NULL;
	lookup->searched = true;
	repo_layout_free(&lookup->found);
	if (inotify_set_is_incomplete(lookup->watches))
		debounced_job_poll(&lookup->job, debounced_job_poll_interval_ms(&lookup->job));
	notify_watches(lookup);
	checkout_watch_unref(before);
	free_if_unused(lookup);
}

static void on_change(void *context, const struct file_change *change UNUSED)
{
	struct repo_lookup *lookup = context;

	debounced_job_note_change(&lookup->job, QUIET_MS);
}

static struct repo_lookup *lookup_get(const char *directory)
{
	static struct debounced_job_kind searches = {
		.work = search,
		.done = on_searched,
		.became_stale = notify_watches,
		.slots.limit = 8,
		.slot_ms = 100,
	};
	struct repo_lookup *lookup;

	LIST_FOREACH(lookup, &lookups, entry)
		if (streq(lookup->directory, directory))
			break;
	if (!lookup) {
		lookup = xcalloc(1, sizeof *lookup);
		lookup->directory = xstrdup(directory);
		lookup->watches = inotify_set_new(on_change, lookup);
		LIST_INSERT_HEAD(&lookups, lookup, entry);
		debounced_job_init(&lookup->job, &searches, lookup);
		debounced_job_note_change(&lookup->job, 0);
	}
	lookup->references++;
	return lookup;
}

static void lookup_unref(struct repo_lookup *lookup)
{
	if (!lookup)
		return;
	lookup->references--;
	free_if_unused(lookup);
}

struct git_watch *git_watch_new(loop_fn *changed, void *context)
{
	struct git_watch *watch = xcalloc(1, sizeof *watch);

	*watch = (struct git_watch){ .changed = changed, .context = context };
	LIST_INSERT_HEAD(&git_watches, watch, entry);
	return watch;
}

void git_watch_free(struct git_watch *watch)
{
	if (!watch)
		return;
	LIST_REMOVE(watch, entry);
	checkout_watch_unref(watch->checkout);
	lookup_unref(watch->lookup);
	free(watch);
}

void git_watch_set_directory(struct git_watch *watch, const char *directory)
{
	struct repo_lookup *before = watch->lookup;

	if (!before || !streq(before->directory, directory)) {
		watch->lookup = lookup_get(directory);
		adopt_lookup_result(watch);
		lookup_unref(before);
	}
	debounced_job_refresh(&watch->lookup->job, REFRESH_MS);
	if (watch->checkout)
		checkout_watch_refresh(watch->checkout);
}

bool git_watch_is_pending(const struct git_watch *watch)
{
	return watch && ((watch->lookup && debounced_job_is_pending(&watch->lookup->job)) ||
	                 (watch->checkout && checkout_watch_is_pending(watch->checkout)));
}

struct checkout_version git_watch_version(const struct git_watch *watch)
{
	return checkout_watch_version(watch->checkout);
}

void git_watch_describe(const struct git_watch *watch, struct pack *out)
{
	checkout_watch_describe(watch ? watch->checkout : NULL, out);
}
