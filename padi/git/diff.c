#include "padi/git/diff.h"

#include "padi/git/base.h"
#include "padi/git/filtered.h"
#include "padi/git/patch.h"
#include "padi/git/status.h"
#include "proto/lib/fd.h"

struct file {
	char *path, *spec;
	int fd; /* -1 if it is not on disk */
	struct stat st;
};

static void file_free(struct file *f)
{
	free(f->path);
	free(f->spec);
	closep(&f->fd);
}

static int find_file(const char *top, value *given, struct file *f, struct error *err)
{
	AUTO(freep) char *text = value_strdup(given, NULL);

	f->path = files_relative(top, text, err);
	if (!f->path)
		return -1;
	f->spec = xasprintf(":(literal)%s", f->path);
	f->fd = files_open(top, f->path, false, &f->st, err);
	if (f->fd < 0)
		return err->kind == ERR_NO_SUCH_FILE ? 0 : -1;

	AUTO(freep) char *submodules = xasprintf("%s/.git", f->path);
	if (S_ISREG(f->st.st_mode) || S_ISLNK(f->st.st_mode) ||
	    (!streq(f->path, ".") && layout_has(top, submodules)))
		return 0;
	return FAIL(err, ERR_NOT_A_FILE, "%.600s is not a regular file", f->path);
}

/* git has nothing to say of a file that is unchanged, untracked or unknown. Returns as
 * files_content does. */
static int diff_unmentioned(struct git_view *view, const struct file *f, struct buf *diff,
                            struct error *err)
{
	AUTO(freep) char *tracked = git_view_ask(view, WORDS("ls-files", "--", f->spec));
	AUTO(buf_free) struct buf content = { 0 };

	if (tracked)
		return 0;
	if (f->fd < 0)
		return FAIL(err, ERR_NO_SUCH_FILE, "there is no %.400s in %.400s", f->path,
		            view->directory);
	int more = files_content(f->fd, f->path, &content, err);
	patch_from_nothing(buf_bytes(&content), diff);
	return more;
}

/* git marks a submodule whose tracked files have changed, but a view keeps it from looking. */
static int mark_dirty_submodule(struct git_view *view, const struct file *f, struct buf *diff,
                                struct error *err)
{
	AUTO(freep) char *entry = git_view_ask(view, WORDS("ls-files", "--stage", "--", f->spec));

	if (!entry || !starts_with(entry, "160000 "))
		return 0;
	int dirty = status_submodule_is_dirty(view, f->path, err);
	if (dirty <= 0)
		return dirty;
	if (!diff->len) {
		const char *commit = entry + strlen("160000 ");
		int len = (int)strcspn(commit, " ");

		buf_printf(diff,
		           "diff --git a/ b/\n@@ -1 +1 @@\n-Subproject commit %.*s\n+Subproject "
		           "commit %.*s\n",
		           len, commit, len, commit);
	}
	diff->len--;
	buf_puts(diff, "-dirty\n");
	return 0;
}

/* Returns whether the file lacks its filter, or -1. */
static int is_unfiltered(struct git_view *view, const struct file *f, struct error *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	AUTO(strv_free) struct strv found = { 0 };

	strv_add(&paths, f->path);
	return filtered_select(view, &paths, &found, err) < 0 ? -1 : found.count > 0;
}

int diff_describe(const struct layout *l, value *args, struct pack *out, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(file_free) struct file now = { .fd = -1 };
	AUTO(file_free) struct file before = { .fd = -1 };
	AUTO(git_view_free) struct git_view view = { .directory = l->top };
	struct child_request how = { .directory = l->top, .output_max = FILES_CONTENT_MAX };
	value *old_path = value_get(args, "oldPath"), *path = value_get(args, "filePath");
	int whole_branch = base_mode(args, err);

	if (whole_branch < 0 || find_file(l->top, path, &now, err) < 0 ||
	    find_file(l->top, old_path ? old_path : path, &before, err) < 0)
		return -1;
	if (now.fd >= 0 && files_check_ignored(now.fd, now.path, args, err) < 0)
		return -1;
	AUTO(base_free)
	struct base base = whole_branch ? base_of_branch(&how) : base_of_checkout(&how);
	if (!base.commit && whole_branch)
		return FAIL(err, ERR_NO_BASE,
		            "this branch shares no commit with origin's default branch, main or "
		            "master; use mode local");

	/* `git diff` would lock the index to refresh it. */
	int cut = git_view_read(&view, &how,
	                        WORDS("diff-index", "--patch", "-M",
	                              base.commit ? base.commit : "HEAD", "--", now.spec,
	                              before.spec),
	                        &result, err) != 0;
	if (cut && err->kind != ERR_TOO_LARGE)
		return -1;
	if (now.fd >= 0 && S_ISDIR(now.st.st_mode) && !cut &&
	    mark_dirty_submodule(&view, &now, &result.out, err) < 0)
		return -1;
	int unfiltered = result.out.len ? is_unfiltered(&view, &now, err) : 0;
	if (unfiltered < 0)
		return -1;
	if (!result.out.len && (cut = diff_unmentioned(&view, &now, &result.out, err)) < 0)
		return -1;
	patch_describe(buf_bytes(&result.out), before.path, now.path, out);
	if (cut)
		pack_bool(out, "truncated", true);
	if (unfiltered)
		pack_bool(out, "unfiltered", true);
	return 0;
}
