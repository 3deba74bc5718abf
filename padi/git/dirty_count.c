#include "padi/git/dirty_count.h"

#include <sys/inotify.h>

#include "padi/git/porcelain.h"
#include "padi/git/status.h"
#include "padi/git/tree_watch.h"
#include "proto/lib/clock.h"

enum {
	CHANGED_PATHS_MAX = 256,
	/* git compares each file with each pathspec, so with more a full status is faster. */
	PATHSPECS_MAX = 64,
	STATUS_TIMEOUT_MS = 120000,
	WATCH_RETRY_MS = 300000,
};

void dirty_count_clear_changes(struct dirty_changes *changes)
{
	strv_free(&changes->paths);
	strv_free(&changes->new_folders);
	changes->needs_full_scan = false;
}

static bool affects_other_paths(const struct file_change *change)
{
	const char *slash = strrchr(change->path, '/'), *name = slash ? slash + 1 : change->path;

	/* The watches below a folder that has moved would go on reporting its old name. */
	return word_in(name, ".gitignore .gitattributes .gitmodules .git") ||
	       ((change->mask & IN_ISDIR) && (change->mask & IN_MOVED_FROM));
}

bool dirty_count_add_change(struct dirty_changes *changes, const struct file_change *change)
{
	if (streq_ptr(change->path, ".git") && !(change->mask & (IN_CREATE | IN_MOVED_TO)))
		return false;
	if (!change->path || affects_other_paths(change) ||
	    changes->paths.count == CHANGED_PATHS_MAX) {
		dirty_count_clear_changes(changes);
		changes->needs_full_scan = true;
	}
	if (changes->needs_full_scan)
		return true;
	strv_add_once(&changes->paths, change->path);
	if ((change->mask & IN_ISDIR) && !(change->mask & IN_DELETE))
		strv_add_once(&changes->new_folders, change->path);
	return true;
}

static void lines_free(struct dirty_lines *lines)
{
	strv_free(&lines->unstaged);
	*lines = (struct dirty_lines){ 0 };
}

void dirty_count_free(struct dirty_count *counter)
{
	inotify_set_free(counter->watches);
	tracked_folders_free(&counter->tracked);
	lines_free(&counter->lines);
}

/* Fill the empty *out for these paths, or for all if paths is NULL. A failure leaves it empty. */
static int read_lines(struct safe_view *view, const struct strv *paths, struct dirty_lines *out)
{
	AUTO(status_free) struct status_result status = { 0 };
	struct status_query query = { .paths = paths, .timeout_ms = STATUS_TIMEOUT_MS };
	struct status_line line;
	struct error err;

	if (status_collect(view, &query, &status, &err) < 0 || status.unfiltered.count)
		return -1;
	out->allows_partial_scan = true;
	for (struct bytes rest = buf_bytes(&status.lines); porcelain_status(&rest, &line) > 0;) {
		/* A file added by `git add -N` can pair up with any deleted file, as a rename. */
		if (!porcelain_is_unmerged(&line) && strchr("ARC", line.unstaged))
			out->allows_partial_scan = false;
		if (line.staged == ' ' || line.staged == '?')
			strv_add(&out->unstaged, line.path);
		else
			out->staged++;
	}
	return 0;
}

static bool is_at_or_below(const char *path, const struct strv *sorted)
{
	AUTO(freep) char *prefix = xstrdup(path);

	while (!strv_has_sorted(sorted, prefix)) {
		char *slash = strrchr(prefix, '/');

		if (!slash)
			return false;
		*slash = 0;
	}
	return true;
}

/* Replace the lines of the changed paths. Returns false if a full status is needed instead. */
static bool update_lines(struct dirty_count *counter, struct safe_view *view,
                         const struct strv *changed)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(lines_free) struct dirty_lines fresh = { 0 };
	struct dirty_lines *lines = &counter->lines;

	for (size_t i = 0; i < changed->count; i++) {
		AUTO(freep)
		char *path = tracked_folders_status_path(&counter->tracked, changed->items[i]);

		strv_add_once(&paths, path);
	}
	strv_sort(&paths);
	if (!lines->allows_partial_scan || paths.count > PATHSPECS_MAX ||
	    read_lines(view, &paths, &fresh) < 0 || !fresh.allows_partial_scan)
		return false;
	for (size_t i = 0; i < lines->unstaged.count; i++)
		if (!is_at_or_below(lines->unstaged.items[i], &paths))
			strv_add(&fresh.unstaged, lines->unstaged.items[i]);
	strv_free(&lines->unstaged);
	lines->unstaged = fresh.unstaged;
	fresh.unstaged = (struct strv){ 0 };
	return true;
}

/* rc is the result of a walk. Incomplete watches are useless, so free them for other checkouts. */
static void finish_walk(struct dirty_count *counter, int rc)
{
	counter->is_watched = rc == 0 && !inotify_set_is_incomplete(counter->watches);
	if (inotify_set_is_incomplete(counter->watches)) {
		inotify_set_abandon(counter->watches);
		counter->unwatched_until_ms = clock_now_ms() + WATCH_RETRY_MS;
	}
}

static void renew_watches(struct dirty_count *counter, const struct repo_layout *repo,
                          struct safe_view *view)
{
	counter->is_watched = false;
	tracked_folders_free(&counter->tracked);
	if (clock_now_ms() < counter->unwatched_until_ms)
		return;
	inotify_set_begin(counter->watches);
	tree_watch_rules(repo, counter->watches);
	inotify_set_add_file(counter->watches, repo->git_dir, "index.lock", DIRTY_COUNT_INDEX_LOCK);
	if (tracked_folders_read(view, &counter->tracked, NULL) < 0)
		return;
	tree_watch_configured_rules(repo, view, counter->watches);
	finish_walk(counter, tree_watch_folders(view, &counter->tracked, NULL, counter->watches));
	inotify_set_end(counter->watches);
}

/* Only a full walk applies a submodule's own ignore rules to the folders in it. */
static bool any_in_submodule(const struct tracked_folders *tracked, const struct strv *folders)
{
	for (size_t i = 0; i < folders->count; i++) {
		AUTO(freep) char *path = tracked_folders_status_path(tracked, folders->items[i]);

		if (strv_has_sorted(&tracked->submodules, path))
			return true;
	}
	return false;
}

int64_t dirty_count_scan(struct dirty_count *counter, const struct repo_layout *repo,
                         const struct dirty_changes *changes)
{
	AUTO(safe_view_free) struct safe_view view = { .directory = repo->top };
	const struct strv *folders = &changes->new_folders;
	bool is_full = !changes->paths.count || !counter->is_watched ||
	               any_in_submodule(&counter->tracked, folders);

	if (is_full) {
		renew_watches(counter, repo, &view);
	} else {
		tracked_folders_cache(&counter->tracked, &view);
		finish_walk(counter, tree_watch_folders(&view, &counter->tracked, folders,
		                                        counter->watches));
	}
	if (is_full || !update_lines(counter, &view, &changes->paths)) {
		lines_free(&counter->lines);
		if (read_lines(&view, NULL, &counter->lines) < 0)
			return -1;
	}
	return (int64_t)(counter->lines.staged + counter->lines.unstaged.count);
}
