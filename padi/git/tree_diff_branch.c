/* Finds the files that differ from a branch's base. Unlike a patch between snapshots, this one is
 * of files as git stores them. A file that `git status` lists is read from the disk, and any other
 * is taken from HEAD, which is also right for one that a sparse checkout leaves out. */
#include <errno.h>
#include <stdio.h>

#include "padi/git/patch_files.h"
#include "padi/git/path_listing.h"
#include "padi/git/porcelain.h"
#include "padi/git/primary_remote.h"
#include "padi/git/snapshot_scope.h"
#include "padi/git/status.h"

/* Zero-initialised but for the view. The lists are sorted. */
struct branch_diff {
	struct safe_view *view;
	struct path_listing base, head;
	struct strv dirty;
	struct strv filtered; /* of dirty: git would store something other than their bytes */
	struct strv
	        normalised; /* of dirty: git would store them with LF for CRLF, if they are text */
};

static void branch_diff_free(struct branch_diff *diff)
{
	path_listing_free(&diff->base);
	path_listing_free(&diff->head);
	strv_free(&diff->dirty);
	strv_free(&diff->filtered);
	strv_free(&diff->normalised);
}

static int list_dirty(struct branch_diff *diff, struct error *err)
{
	bool is_tracked_only = snapshot_scope_is_tracked_only(diff->view);
	struct status_query query = { .untracked = is_tracked_only ? "no" : "all" };
	AUTO(status_free) struct status_result status = { 0 };
	AUTO(strv_free) struct strv own_folders = { 0 };
	struct status_line line;

	if (status_collect(diff->view, &query, &status, err) < 0)
		return -1;
	snapshot_scope_own_folders(diff->view->directory, diff->view->folder, &own_folders);
	for (struct bytes rest = buf_bytes(&status.lines); porcelain_status(&rest, &line) > 0;) {
		size_t len = strlen(line.path);

		/* An untracked repository is listed with a final slash. */
		if (len && !snapshot_scope_is_within(line.path, &own_folders))
			strv_take(&diff->dirty,
			          xstrndup(line.path, len - (line.path[len - 1] == '/')));
		if (line.old_path)
			strv_add(&diff->dirty, line.old_path);
	}
	strv_sort(&diff->dirty);
	return patch_files_check_count(diff->dirty.count, err);
}

static bool is_off(const char *setting)
{
	return !setting || word_in(setting, "unspecified unset false no off 0");
}

static int read_attributes(struct branch_diff *diff, struct error *err)
{
	enum { FILTER = 2, ENCODING = 5, TEXT = 8, EOL = 11, FIELDS_PER_PATH = 12 };
	bool is_autocrlf = !is_off(safe_view_setting(diff->view, "core.autocrlf"));
	AUTO(strv_free) struct strv fields = { 0 };

	if (safe_view_lines(diff->view, &(struct safe_view_options){ .input = &diff->dirty },
	                    WORDS("check-attr", "--stdin", "-z", "filter", "working-tree-encoding",
	                          "text", "eol"),
	                    &fields, err))
		return -1;
	/* For each attribute, git prints the path, its name and its value. */
	for (size_t i = 0; i + FIELDS_PER_PATH <= fields.count; i += FIELDS_PER_PATH) {
		char *const *field = fields.items + i;

		if (!is_off(field[ENCODING]) ||
		    safe_view_setting(diff->view, "filter.%s.clean", field[FILTER]) ||
		    safe_view_setting(diff->view, "filter.%s.process", field[FILTER]))
			strv_add(&diff->filtered, field[0]);
		else if (!streq(field[TEXT], "unset") &&
		         (is_autocrlf || !is_off(field[TEXT]) || !is_off(field[EOL])))
			strv_add(&diff->normalised, field[0]);
	}
	return 0;
}

static struct file_version committed_version(const struct path_listing *commit, const char *path)
{
	const struct listed_path *entry = path_listing_find(commit, path);
	struct file_version version = { 0 };

	if (entry) {
		version.mode = (enum file_mode)entry->mode;
		snprintf(version.id, sizeof version.id, "%s", entry->id);
	}
	return version;
}

static struct file_version version_on_disk(struct branch_diff *diff, const char *path)
{
	const char *trusts_modes = safe_view_setting(diff->view, "core.filemode");
	enum file_mode committed = committed_version(&diff->head, path).mode;
	AUTO(freep) char *dot_git = xasprintf("%s/.git", path);
	struct stat st;
	int rc = worktree_file_stat(diff->view->directory, path, &st);

	if (rc < 0)
		return (struct file_version){ .mode = rc == -ENOENT ? MODE_ABSENT : MODE_OPAQUE };
	enum file_mode mode = worktree_file_mode(&st);
	if (mode == MODE_FOLDER && path_exists(diff->view->directory, dot_git))
		return (struct file_version){ .mode = MODE_OPAQUE };
	if (mode == MODE_FOLDER || mode == MODE_ABSENT)
		return (struct file_version){ .mode = MODE_ABSENT };
	if (mode != MODE_SYMLINK && strv_has_sorted(&diff->filtered, path))
		return (struct file_version){ .mode = MODE_OPAQUE };
	if (mode != MODE_SYMLINK && trusts_modes && is_off(trusts_modes))
		mode = committed == MODE_EXECUTABLE ? MODE_EXECUTABLE : MODE_FILE;
	return (struct file_version){ .mode = mode, .is_local = true, .size = st.st_size };
}

static bool contains(const struct buf *text, const char *bytes, size_t len)
{
	return memmem(buf_bytes(text).ptr, text->len, bytes, len);
}

static bool load_from_disk(void *context, const struct patch_file *file,
                           struct file_version *version)
{
	struct branch_diff *diff = context;

	if (worktree_file_read(diff->view->directory, file->path, version->mode,
	                       &version->content) < 0)
		return false;
	/* git leaves a file alone if it is binary, or was committed with CRLF. */
	if (version->mode != MODE_SYMLINK && strv_has_sorted(&diff->normalised, file->path) &&
	    !contains(&version->content, "\0", 1) && !contains(&file->old.content, "\r\n", 2))
		crlf_remove(&version->content);
	return true;
}

static int list_files(struct branch_diff *diff, struct patch_files *out, struct error *err)
{
	AUTO(strv_free) struct strv paths = strv_copy(&diff->dirty);

	path_listing_compare(&diff->base, &diff->head, &paths);
	strv_sort(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];

		if (i && streq(path, paths.items[i - 1]))
			continue;
		struct patch_file *file = patch_files_add(out, path);
		file->old = committed_version(&diff->base, path);
		file->new = strv_has_sorted(&diff->dirty, path)
		                    ? version_on_disk(diff, path)
		                    : committed_version(&diff->head, path);
	}
	return patch_files_check_count(out->count, err);
}

int tree_diff_branch(const char *directory, struct tree_diff *out, char **base, struct error *err)
{
	AUTO(repo_layout_free) struct repo_layout repo = { 0 };

	if (repo_layout_find(directory, &repo, err) < 0)
		return -1;
	if (!repo.top)
		return FAIL(err, ERR_NOT_A_REPOSITORY, "%s is not in a checkout", directory);
	AUTO(safe_view_free) struct safe_view view = { .directory = repo.top };
	if (safe_view_open(&view, err) < 0)
		return -1;

	AUTO(branch_diff_free) struct branch_diff diff = { .view = &view };
	AUTO(patch_files_free) struct patch_files files = { 0 };
	AUTO(freep) char *branch = NULL;
	AUTO(freep) char *head = revision_commit(&view, "HEAD");
	AUTO(freep) char *merge_base = head ? remotes_merge_base(&view, &branch) : NULL;
	if (head && (path_listing_of_commit(&view, merge_base ? merge_base : head, false,
	                                    &diff.base, err) < 0 ||
	             path_listing_of_commit(&view, head, false, &diff.head, err) < 0))
		return -1;
	if (list_dirty(&diff, err) < 0 || read_attributes(&diff, err) < 0 ||
	    list_files(&diff, &files, err) < 0 || patch_files_measure(&view, &files, err) < 0 ||
	    patch_files_diff(&view, &files, load_from_disk, &diff, out, err) < 0)
		return -1;
	*base = xstrdup(merge_base ? branch : head ? "HEAD" : "the empty tree");
	return 0;
}
