#include "padi/git/tool_diff.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "padi/git/confined_file.h"
#include "padi/git/dropped_filters.h"
#include "padi/git/primary_remote.h"
#include "padi/git/status.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

/* git calls a file binary if this many of its first bytes include a NUL. */
enum { BINARY_CHECK_BYTES = 8000 };

/* Every line of a hunk starts with a space, a sign or a backslash, so none can be mistaken for a
 * heading. A change of the file's type has two sections: a deletion and a new file. */
void tool_diff_pack_patch(struct bytes patch, const char *old_name, const char *new_name,
                          struct pack *out)
{
	size_t sections = 0, created = 0, deleted = 0;
	struct bytes hunk = { 0 };
	bool binary = false;

	pack_list(out, "hunks");
	while (patch.len) {
		struct bytes line = bytes_take_line(&patch);
		bool is_section = bytes_start_with(line, "diff --git "),
		     is_hunk = bytes_start_with(line, "@@ ");

		if (hunk.ptr && (is_section || is_hunk)) {
			pack_text(out, NULL, hunk);
			hunk.ptr = NULL;
		}
		if (is_hunk)
			hunk = (struct bytes){ line.ptr, 0 };
		hunk.len += line.len;
		sections += is_section;
		created += bytes_start_with(line, "new file mode");
		deleted += bytes_start_with(line, "deleted file mode");
		binary |= bytes_start_with(line, "Binary files ");
	}
	if (hunk.ptr)
		pack_text(out, NULL, hunk);
	pack_end(out);
	pack_str(out, "oldFileName", sections && created == sections ? NULL : old_name);
	pack_str(out, "newFileName", sections && deleted == sections ? NULL : new_name);
	pack_bool(out, "binary", binary);
}

void tool_diff_new_file_patch(struct bytes content, struct buf *patch)
{
	size_t lines = 0;

	buf_puts(patch, "diff --git a/ b/\nnew file mode\n");
	if (!content.len)
		return;
	if (memchr(content.ptr, 0, MIN(content.len, BINARY_CHECK_BYTES))) {
		buf_puts(patch, "Binary files differ\n");
		return;
	}
	for (struct bytes rest = content; rest.len; bytes_take_line(&rest))
		lines++;
	if (lines == 1)
		buf_puts(patch, "@@ -0,0 +1 @@\n");
	else
		buf_printf(patch, "@@ -0,0 +1,%zu @@\n", lines);
	for (struct bytes rest = content; rest.len;) {
		struct bytes line = bytes_take_line(&rest);

		buf_byte(patch, '+');
		buf_add(patch, line.ptr, line.len);
	}
	if (content.ptr[content.len - 1] != '\n')
		buf_puts(patch, "\n\\ No newline at end of file\n");
}

struct diff_file {
	char *path, *pathspec;
	int fd; /* from confined_file_open; -1 if the file is not on disk */
	struct stat st;
};

static void diff_file_free(struct diff_file *file)
{
	free(file->path);
	free(file->pathspec);
	closep(&file->fd);
}

static int find_file(const char *top, value *given, struct diff_file *file, struct error *err)
{
	AUTO(freep) char *text = value_strdup(given, NULL);

	file->path = confined_file_path(top, text, err);
	if (!file->path)
		return -1;
	file->pathspec = xasprintf(":(literal)%s", file->path);
	file->fd = confined_file_open(top, file->path, false, &file->st, err);
	if (file->fd < 0)
		return err->kind == ERR_NO_SUCH_FILE ? 0 : -1;

	AUTO(freep) char *dot_git = xasprintf("%s/.git", file->path);
	bool may_be_submodule = !streq(file->path, ".") && path_exists(top, dot_git);
	if (S_ISREG(file->st.st_mode) || S_ISLNK(file->st.st_mode) || may_be_submodule)
		return 0;
	return FAIL(err, ERR_NOT_A_FILE, "%.600s is not a regular file", file->path);
}

/* Read the file's content, or a link's target. Returns 0, 1 if it had to be truncated, or -1. */
static int read_content(const struct diff_file *file, struct buf *out, struct error *err)
{
	if (S_ISLNK(file->st.st_mode)) {
		ssize_t len =
		        readlinkat(file->fd, "", (char *)buf_reserve(out, PATH_MAX), PATH_MAX);

		out->len += (size_t)MAX(len, 0);
		return 0;
	}
	AUTO(closep) int fd = confined_file_reopen(file->fd, file->path, err);
	if (fd < 0)
		return -1;
	int rc = fd_read_all(fd, CONFINED_FILE_REPLY_MAX, out);
	if (rc != -EFBIG) {
		errno = -rc;
		return rc < 0 ? FAIL_SYSTEM(err, "cannot read %s", file->path) : 0;
	}
	out->len = utf8_whole_length(buf_bytes(out), CONFINED_FILE_REPLY_MAX);
	return 1;
}

/* git prints no patch for a file that is unchanged, untracked or missing. This shows an untracked
 * file as new, and refuses a missing one. Returns as read_content does. */
static int diff_if_untracked(struct safe_view *view, const struct diff_file *file,
                             struct buf *patch, struct error *err)
{
	AUTO(freep) char *tracked = safe_view_text(view, WORDS("ls-files", "--", file->pathspec));
	AUTO(buf_free) struct buf content = { 0 };

	if (tracked)
		return 0;
	if (file->fd < 0)
		return FAIL(err, ERR_NO_SUCH_FILE, "there is no %.400s in %.400s", file->path,
		            view->directory);
	int truncated = read_content(file, &content, err);
	tool_diff_new_file_patch(buf_bytes(&content), patch);
	return truncated;
}

/* git adds "-dirty" for a submodule whose files have changed, but in a view it cannot enter one. */
static int mark_dirty_submodule(struct safe_view *view, const struct diff_file *file,
                                struct buf *patch, struct error *err)
{
	AUTO(freep)
	char *entry = safe_view_text(view, WORDS("ls-files", "--stage", "--", file->pathspec));

	if (!entry || !starts_with(entry, "160000 "))
		return 0;
	int dirty = status_submodule_is_dirty(view, file->path, err);
	if (dirty <= 0)
		return dirty;
	if (!patch->len) {
		const char *commit = entry + strlen("160000 ");
		int len = (int)strcspn(commit, " ");

		buf_printf(patch,
		           "diff --git a/ b/\n@@ -1 +1 @@\n-Subproject commit %.*s\n+Subproject "
		           "commit %.*s\n",
		           len, commit, len, commit);
	}
	patch->len--;
	buf_puts(patch, "-dirty\n");
	return 0;
}

/* HEAD's commit, or the empty tree before the first commit. */
static char *local_base(struct safe_view *view)
{
	char *commit = revision_commit(view, "HEAD");

	return commit ? commit
	              : safe_view_text(view, WORDS("hash-object", "-t", "tree", "--stdin"));
}

int tool_diff_get(const struct repo_layout *repo, value *args, struct pack *out, struct error *err)
{
	AUTO(diff_file_free) struct diff_file now = { .fd = -1 }, before = { .fd = -1 };
	AUTO(safe_view_free) struct safe_view view = { .directory = repo->top };
	AUTO(strv_free) struct strv unfiltered = { 0 };
	AUTO(buf_free) struct buf patch = { 0 };
	value *old_path = value_get(args, "oldPath"), *path = value_get(args, "filePath");
	int is_branch_mode = tool_status_is_branch_mode(args, err);

	if (is_branch_mode < 0 || find_file(repo->top, path, &now, err) < 0 ||
	    find_file(repo->top, old_path ? old_path : path, &before, err) < 0)
		return -1;
	if (now.fd >= 0 && value_bool(args, "refuseIgnored") &&
	    confined_file_refuse_ignored(now.fd, now.path, err) < 0)
		return -1;
	AUTO(freep)
	char *base = is_branch_mode ? remotes_merge_base(&view, NULL) : local_base(&view);
	if (!base && is_branch_mode)
		return FAIL(err, ERR_NO_BASE,
		            "this branch shares no commit with origin's default branch, main or "
		            "master; use mode local");

	/* Unlike `git diff`, diff-index does not lock the index to refresh it. */
	int truncated =
	        safe_view_read(&view,
	                       &(struct safe_view_options){ .output_max = CONFINED_FILE_REPLY_MAX },
	                       WORDS("diff-index", "--patch", "-M", base ? base : "HEAD", "--",
	                             now.pathspec, before.pathspec),
	                       &patch, err) != 0;
	if (truncated && err->kind != ERR_TOO_LARGE)
		return -1;
	if (now.fd >= 0 && S_ISDIR(now.st.st_mode) && !truncated &&
	    mark_dirty_submodule(&view, &now, &patch, err) < 0)
		return -1;
	if (patch.len &&
	    dropped_filters_select(&view, &(struct strv){ &now.path, 1 }, &unfiltered, err) < 0)
		return -1;
	if (!patch.len && (truncated = diff_if_untracked(&view, &now, &patch, err)) < 0)
		return -1;
	tool_diff_pack_patch(buf_bytes(&patch), before.path, now.path, out);
	if (truncated)
		pack_bool(out, "truncated", true);
	if (unfiltered.count)
		pack_bool(out, "unfiltered", true);
	return 0;
}
