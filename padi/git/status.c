#include "padi/git/status.h"

#include "padi/git/dropped_filters.h"
#include "padi/git/porcelain.h"
#include "padi/git/tracked_folders.h"

void status_free(struct status_result *status)
{
	buf_free(&status->lines);
	strv_free(&status->unfiltered);
}

bool status_hides_untracked(struct safe_view *view)
{
	const char *setting = safe_view_setting(view, "status.showuntrackedfiles");

	return setting && word_in(setting, "no false off 0");
}

/* *out stays empty if there is no such file. */
static void read_gitmodules(struct safe_view *view, struct buf *out)
{
	safe_view_read(view, NULL, WORDS("config", "--file", ".gitmodules", "--list", "-z"), out,
	               NULL);
}

/* The submodule's own `ignore` setting, from the config or else from .gitmodules, or NULL. */
static const char *ignore_setting(struct safe_view *view, struct bytes gitmodules, const char *path)
{
	AUTO(freep) char *section = porcelain_submodule_section(gitmodules, path);

	if (!section)
		return NULL;
	AUTO(freep) char *prefix = xasprintf("%s.ignore\n", section);
	const char *configured = safe_view_setting(view, "%s.ignore", section), *declared = NULL;
	for (const char *entry; (entry = porcelain_field(&gitmodules));)
		if (starts_with(entry, prefix))
			declared = entry + strlen(prefix);
	return configured ? configured : declared;
}

/* Which changes in a submodule do not count: "none", "untracked", "dirty" or "all". */
static const char *ignored_changes(struct safe_view *view, const struct status_query *query,
                                   struct bytes gitmodules, const char *path)
{
	const char *mode = ignore_setting(view, gitmodules, path);

	if (mode)
		return mode;
	mode = safe_view_setting(view, "diff.ignoresubmodules");
	if (mode && !streq(mode, "none"))
		return mode;
	bool hidden =
	        query->untracked ? streq(query->untracked, "no") : status_hides_untracked(view);
	return hidden ? "untracked" : "none";
}

static bool query_covers(const struct status_query *query, const char *path)
{
	for (size_t i = 0; query->paths && i < query->paths->count; i++)
		if (path_below(path, query->paths->items[i]))
			return true;
	return !query->paths;
}

/* *out stays empty if the submodule is not checked out. */
static int read_submodule(struct safe_view *parent, const char *path,
                          const struct status_query *query, struct status_result *out,
                          struct error *err)
{
	AUTO(freep) char *folder = xasprintf("%s/%s", parent->repo.top, path);
	AUTO(freep) char *real = realpath(folder, NULL);

	/* git itself reports a symbolic link in the submodule's place, as a change of type. */
	if (!streq_ptr(real, folder) || !path_exists(folder, ".git"))
		return 0;
	struct safe_view *view = safe_view_of_submodule(parent, folder);
	if (safe_view_open(view, err) < 0)
		return -1;
	if (!streq_ptr(view->repo.top, folder))
		return FAIL(err, ERR_GIT_FAILED, "the submodule %.600s is no checkout", folder);
	return status_collect(view, query, out, err);
}

int status_submodule_is_dirty(struct safe_view *view, const char *path, struct error *err)
{
	AUTO(buf_free) struct buf gitmodules = { 0 };
	AUTO(status_free) struct status_result inner = { 0 };
	struct status_query query = { .untracked = "no" };

	read_gitmodules(view, &gitmodules);
	const char *ignored = ignored_changes(view, &query, buf_bytes(&gitmodules), path);
	if (word_in(ignored, "all dirty"))
		return 0;
	if (streq(ignored, "none"))
		query.untracked = NULL;
	if (read_submodule(view, path, &query, &inner, err) < 0)
		return -1;
	return inner.count > inner.unfiltered.count;
}

/* The paths whose lines git has got wrong. Each list is sorted before it is used. */
struct corrections {
	struct strv modified, unmodified;
};

static void corrections_free(struct corrections *fix)
{
	strv_free(&fix->modified);
	strv_free(&fix->unmodified);
}

/* git has compared only each submodule's commit, and has done so even if a setting ignores it. */
static int check_submodules(struct safe_view *view, const struct status_query *query,
                            struct bytes lines, struct corrections *fix, struct strv *unfiltered,
                            struct error *err)
{
	AUTO(buf_free) struct buf gitmodules = { 0 };
	AUTO(tracked_folders_free) struct tracked_folders tracked = { 0 };
	AUTO(strv_free) struct strv covered = { 0 }, changed = { 0 };

	if (!view->submodules_listed && tracked_folders_read(view, &tracked, err) < 0)
		return -1;
	for (size_t i = 0; i < view->submodules.count; i++)
		if (query_covers(query, view->submodules.items[i]))
			strv_add(&covered, view->submodules.items[i]);
	if (!covered.count)
		return 0;
	read_gitmodules(view, &gitmodules);
	for (struct status_line line; porcelain_status(&lines, &line) > 0;)
		if (line.unstaged != ' ')
			strv_add(&changed, line.path);
	strv_sort(&changed);
	for (size_t i = 0; i < covered.count; i++) {
		AUTO(status_free) struct status_result inner = { 0 };
		const char *path = covered.items[i];
		const char *ignored = ignored_changes(view, query, buf_bytes(&gitmodules), path);
		const char *untracked = streq(ignored, "untracked") ? "no" : NULL;
		struct status_query within = { .untracked = untracked,
			                       .timeout_ms = query->timeout_ms };

		if (streq(ignored, "all"))
			strv_add(&fix->unmodified, path);
		if (word_in(ignored, "all dirty") || strv_has_sorted(&changed, path))
			continue;
		if (read_submodule(view, path, &within, &inner, err) < 0)
			return -1;
		if (inner.count)
			strv_add(&fix->modified, path);
		if (inner.count && inner.count == inner.unfiltered.count)
			strv_add(unfiltered, path);
	}
	return 0;
}

static void add_line(struct status_result *status, struct status_line line)
{
	if (line.staged == ' ' && line.unstaged == ' ')
		return;
	buf_printf(&status->lines, "%c%c %s%c", line.staged, line.unstaged, line.path, 0);
	if (line.old_path)
		buf_printf(&status->lines, "%s%c", line.old_path, 0);
	status->count++;
}

/* Merge the corrections into git's lines, which have the tracked paths in order and then the
 * untracked ones. Returns -1 if a line is malformed. */
static int apply_corrections(struct bytes lines, const struct corrections *fix,
                             struct status_result *out)
{
	char *const *modified = fix->modified.items;
	struct status_line line;

	for (int rc; (rc = porcelain_status(&lines, &line)) >= 0; add_line(out, line)) {
		for (; modified && *modified; modified++) {
			int order = !rc || line.staged == '?' ? -1 : strcmp(*modified, line.path);

			if (order > 0)
				break;
			if (order == 0)
				line.unstaged = 'M';
			else
				add_line(out, (struct status_line){ ' ', 'M', *modified, NULL });
		}
		if (!rc)
			return 0;
		if (strchr("MDT", line.unstaged) && !porcelain_is_unmerged(&line) &&
		    strv_has_sorted(&fix->unmodified, line.path))
			line.unstaged = ' ';
	}
	return -1;
}

int status_collect(struct safe_view *view, const struct status_query *query,
                   struct status_result *out, struct error *err)
{
	AUTO(buf_free) struct buf lines = { 0 };
	AUTO(corrections_free) struct corrections fix = { 0 };
	AUTO(freep)
	char *untracked =
	        query->untracked ? xasprintf("--untracked-files=%s", query->untracked) : NULL;
	const char *const *words = untracked ? WORDS("status", "--porcelain", "-z", untracked, "--")
	                                     : WORDS("status", "--porcelain", "-z", "--");
	struct safe_view_options options = { .paths = query->paths,
		                             .timeout_ms = query->timeout_ms };

	if (safe_view_read(view, &options, words, &lines, err) ||
	    check_submodules(view, query, buf_bytes(&lines), &fix, &out->unfiltered, err) < 0 ||
	    dropped_filters_check(view, buf_bytes(&lines), &fix.unmodified, &out->unfiltered, err) <
	            0)
		return -1;
	strv_sort(&fix.unmodified);
	strv_sort(&out->unfiltered);
	if (apply_corrections(buf_bytes(&lines), &fix, out) < 0)
		return FAIL(err, ERR_GIT_FAILED, "cannot understand what git status printed");
	return 0;
}
