#include "padi/git/uncommitted.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/git/dropped_filters.h"
#include "padi/git/porcelain.h"
#include "proto/lib/file.h"

enum { HASH_BATCH = 200 };

/* Regular files that the index tells git not to check, and the id that it has for each. */
struct unchecked_files {
	struct strv paths, ids;
};

struct uncommitted_scan {
	struct safe_view *view;
	const char *top, *prefix;
	struct uncommitted *out;
};

void uncommitted_free(struct uncommitted *files)
{
	strv_free(&files->changed);
	strv_free(&files->hidden);
	strv_free(&files->unfiltered);
	strv_free(&files->ignored);
	strv_free(&files->submodules);
}

static void unchecked_free(struct unchecked_files *files)
{
	strv_free(&files->paths);
	strv_free(&files->ids);
}

static void add(const struct uncommitted_scan *scan, struct strv *list, const char *path)
{
	strv_take(list, xasprintf("%s%s", scan->prefix, path));
}

/* Unlike status_collect, this lists a submodule exactly if it is at another commit, whatever the
 * settings say. scan_submodule finds the files in it. */
static int scan_status(const struct uncommitted_scan *scan, struct error *err)
{
	AUTO(buf_free) struct buf lines = { 0 };
	AUTO(strv_free) struct strv unmodified = { 0 }, unknown = { 0 };
	struct uncommitted *out = scan->out;
	struct status_line line;
	int rc;

	if (safe_view_read(scan->view, NULL,
	                   WORDS("status", "--porcelain", "-z", "--untracked-files=normal",
	                         "--ignored=matching"),
	                   &lines, err) ||
	    dropped_filters_check(scan->view, buf_bytes(&lines), &unmodified, &unknown, err) < 0)
		return -1;
	strv_sort(&unknown);
	strv_sort(&unmodified);
	for (struct bytes rest = buf_bytes(&lines); (rc = porcelain_status(&rest, &line)) > 0;)
		if (strv_has_sorted(&unknown, line.path))
			add(scan, &out->unfiltered, line.path);
		else if (!strv_has_sorted(&unmodified, line.path))
			add(scan, line.staged == '!' ? &out->ignored : &out->changed, line.path);
	return rc < 0 ? FAIL(err, ERR_GIT_FAILED, "cannot understand what git status printed") : 0;
}

/* Hash the files, with this option of hash-object, and keep only those whose id differs. */
static int drop_unchanged(struct safe_view *view, struct unchecked_files *files, const char *option,
                          struct error *err)
{
	AUTO(unchecked_free) struct unchecked_files all = *files;

	*files = (struct unchecked_files){ 0 };
	for (size_t at = 0; at < all.paths.count; at += HASH_BATCH) {
		AUTO(strv_free) struct strv batch = { 0 }, ids = { 0 };

		for (size_t i = at; i < MIN(all.paths.count, at + HASH_BATCH); i++)
			strv_add(&batch, all.paths.items[i]);
		if (safe_view_lines(view, &(struct safe_view_options){ .args = &batch },
		                    WORDS("hash-object", option, "--"), &ids, err))
			return -1;
		for (size_t i = 0; i < batch.count; i++) {
			if (i < ids.count && streq(ids.items[i], all.ids.items[at + i]))
				continue;
			strv_add(&files->paths, batch.items[i]);
			strv_add(&files->ids, all.ids.items[at + i]);
		}
	}
	return 0;
}

static bool is_same_link(struct safe_view *view, const struct index_entry *entry, const char *path)
{
	AUTO(buf_free) struct buf blob = { 0 };
	char target[PATH_MAX] = "";

	return readlink(path, target, sizeof target - 1) > 0 &&
	       safe_view_read(view, NULL, WORDS("cat-file", "blob", entry->id), &blob, NULL) == 0 &&
	       streq(buf_str(&blob), target);
}

/* For an entry that is skip-worktree or assume-unchanged. A regular file is left to be hashed. */
static void scan_unchecked(const struct uncommitted_scan *scan, const struct index_entry *entry,
                           const char *path, struct unchecked_files *to_hash)
{
	struct stat st;

	if (lstat(path, &st) < 0) {
		/* A sparse checkout leaves files out on purpose. */
		if (!entry->skips_worktree || (errno != ENOENT && errno != ENOTDIR))
			add(scan, &scan->out->hidden, entry->path);
	} else if (S_ISREG(st.st_mode)) {
		strv_add(&to_hash->paths, entry->path);
		strv_add(&to_hash->ids, entry->id);
	} else if (!S_ISLNK(st.st_mode) || !is_same_link(scan->view, entry, path)) {
		add(scan, &scan->out->hidden, entry->path);
	}
}

static int scan_submodule(const struct uncommitted_scan *scan, const char *name, const char *path,
                          struct error *err)
{
	AUTO(freep) char *prefix = xasprintf("%s%s/", scan->prefix, name);
	AUTO(strv_free) struct strv names = { 0 };
	struct stat st;

	if (lstat(path, &st) < 0 || !S_ISDIR(st.st_mode) ||
	    strv_has(&scan->out->submodules, prefix))
		return 0;
	if (path_exists(path, ".git")) {
		strv_add(&scan->out->submodules, prefix);
		return uncommitted_find(scan->top, prefix, scan->out, err);
	}
	/* git overlooks any files in the folder of a submodule that is not checked out. */
	if (file_list(path, &names) < 0 || names.count)
		strv_add(&scan->out->hidden, prefix);
	return 0;
}

static int scan_index(const struct uncommitted_scan *scan, struct error *err)
{
	AUTO(unchecked_free) struct unchecked_files files = { 0 };
	AUTO(buf_free) struct buf listing = { 0 };
	struct index_entry entry;

	if (safe_view_read(scan->view, NULL, PORCELAIN_LIST_INDEX, &listing, err))
		return -1;
	for (struct bytes rest = buf_bytes(&listing); porcelain_index_entry(&rest, &entry);) {
		if (!entry.is_submodule && !entry.skips_worktree && !entry.assumed_unchanged)
			continue;
		AUTO(freep) char *path = xasprintf("%s/%s", scan->view->directory, entry.path);
		if (!entry.is_submodule)
			scan_unchecked(scan, &entry, path, &files);
		else if (scan_submodule(scan, entry.path, path, err) < 0)
			return -1;
	}
	/* A file is unchanged if it matches as it is, or as `git add` would convert it. */
	if (drop_unchanged(scan->view, &files, "--no-filters", err) < 0 ||
	    drop_unchanged(scan->view, &files, "--filters", err) < 0)
		return -1;
	for (size_t i = 0; i < files.paths.count; i++)
		add(scan, &scan->out->hidden, files.paths.items[i]);
	return 0;
}

int uncommitted_find(const char *top, const char *prefix, struct uncommitted *out,
                     struct error *err)
{
	AUTO(freep) char *directory = xasprintf("%s/%s", top, prefix);
	AUTO(repo_layout_free) struct repo_layout repo = { 0 };

	if (!repo_layout_is_top(directory, &repo))
		return FAIL(err, ERR_NOT_A_REPOSITORY, "git finds no checkout at %s", directory);
	AUTO(safe_view_free) struct safe_view view = { repo.top, .skips_owner_check = *prefix };
	if (safe_view_open(&view, err) < 0)
		return -1;
	/* Turn off the settings by which git can miss an edit. core.ignoreCase is needed only where
	 * the file system ignores case too. */
	AUTO(freep)
	char *settings = xasprintf("'core.trustctime=true' 'core.checkstat=default' "
	                           "'core.untrackedcache=false' 'core.ignorecase=%d'",
	                           path_exists(repo.top, ".GIT"));
	env_set(&view.env, "GIT_CONFIG_PARAMETERS", settings);
	struct uncommitted_scan scan = { &view, top, prefix, out };
	return scan_index(&scan, err) < 0 ? -1 : scan_status(&scan, err);
}

int64_t uncommitted_count(const char *top)
{
	AUTO(uncommitted_free) struct uncommitted files = { 0 };
	struct error ignored;

	if (uncommitted_find(top, "", &files, &ignored) < 0 || files.unfiltered.count)
		return -1;
	return (int64_t)(files.changed.count + files.hidden.count);
}
