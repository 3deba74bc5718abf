#include "padi/git/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

#include "padi/base/text.h"
#include "padi/git/porcelain.h"
#include "proto/lib/file.h"

/* The files by which git knows that it has stopped in the middle of something. */
static const struct {
	const char *file, *name;
} OPERATIONS[] = {
	{ "rebase-merge", "rebase" }, { "rebase-apply", "rebase or am" },
	{ "MERGE_HEAD", "merge" },    { "CHERRY_PICK_HEAD", "cherry-pick" },
	{ "REVERT_HEAD", "revert" },  { "sequencer", "cherry-pick or revert" },
	{ "BISECT_START", "bisect" },
};

void contents_free(struct contents *c)
{
	for (size_t i = 0; i < c->inner_count; i++) {
		free(c->inner[i].git_dir);
		free(c->inner[i].name);
		unpushed_free(&c->inner[i].unpushed);
	}
	free(c->inner);
	free(c->git_dir);
	edits_free(&c->edits);
	unpushed_free(&c->stray);
	strv_free(&c->checkouts);
	strv_free(&c->operations);
	strv_free(&c->mounts);
}

static void note_failure(struct contents *c, const struct error *err)
{
	if (!c->unknown.kind)
		c->unknown = *err;
}

static void note_unreadable(struct contents *c, const char *path, int code)
{
	struct error err;

	errno = code;
	error_set_system(&err, "cannot read %s", path);
	note_failure(c, &err);
}

static void find_operation(struct contents *c, const char *git_dir, const char *name)
{
	for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
		if (layout_has(git_dir, OPERATIONS[i].file)) {
			strv_take(&c->operations, xasprintf("%s%s%s", OPERATIONS[i].name,
			                                    *name ? " in " : "", name));
			return;
		}
	}
}

static bool is_git_dir(const char *path)
{
	return layout_has(path, "HEAD") && layout_has(path, "objects") && layout_has(path, "refs");
}

/* Returns whether to go on into the folder. name is its path below the start of the walk. */
typedef bool folder_visitor(struct contents *c, const char *path, const char *name);

static void walk_folders(struct contents *c, const char *top, folder_visitor *visit)
{
	FTS *walk =
	        fts_open((char *const *)WORDS(top), FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);

	for (FTSENT *entry; walk && (errno = 0, entry = fts_read(walk));) {
		if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
		    (entry->fts_info == FTS_NS && entry->fts_errno != ENOENT))
			note_unreadable(c, entry->fts_path, entry->fts_errno);
		else if (entry->fts_info == FTS_D && entry->fts_level &&
		         !visit(c, entry->fts_path, path_below(entry->fts_path, top)))
			fts_set(walk, entry, FTS_SKIP);
	}
	if (errno)
		note_unreadable(c, top, errno);
	if (walk)
		fts_close(walk);
}

static void find_submodules(struct contents *c, const char *git_dir);

static void add_repository(struct contents *c, const char *git_dir, const char *name)
{
	AUTO(freep) char *modules = xasprintf("%s/modules", c->git_dir ? c->git_dir : "");
	const char *submodule = path_below(git_dir, modules);
	struct inner_repository r = { xstrdup(git_dir), xstrdup(submodule ? submodule : name),
		                      .is_submodule = submodule,
		                      .has_worktrees = layout_has(git_dir, "worktrees") };
	struct error err;

	r.is_unread = unpushed_of_repository(git_dir, &r.unpushed, &err) < 0;
	if (r.is_unread)
		note_failure(c, &err);
	find_operation(c, git_dir, r.name);
	c->inner = xrealloc(c->inner, (c->inner_count + 1) * sizeof *c->inner);
	c->inner[c->inner_count++] = r;
	find_submodules(c, git_dir);
}

static bool visit_module(struct contents *c, const char *path, const char *name)
{
	if (!is_git_dir(path))
		return true;
	add_repository(c, path, name);
	return false;
}

/* By their git folders, which stay when a submodule is deinitialised or removed. */
static void find_submodules(struct contents *c, const char *git_dir)
{
	AUTO(freep) char *modules = xasprintf("%s/modules", git_dir);

	walk_folders(c, modules, visit_module);
}

/* As a bare repository among a project's test data is. */
static bool is_committed(const char *git_dir)
{
	const char *name = strrchr(git_dir, '/') + 1;
	AUTO(freep) char *parent = xstrndup(git_dir, (size_t)(name - git_dir));
	AUTO(freep) char *head = xasprintf(":(literal)%s/HEAD", name);
	AUTO(freep)
	char *listed = git_ask(&(struct child_request){ .directory = parent },
	                       WORDS("ls-files", "--", head));

	return listed;
}

static bool visit_folder(struct contents *c, const char *path, const char *name)
{
	AUTO(layout_free) struct layout l = { 0 };
	struct statx st;

	if (statx(AT_FDCWD, path, AT_NO_AUTOMOUNT, 0, &st) == 0 &&
	    st.stx_attributes & STATX_ATTR_MOUNT_ROOT) {
		strv_add(&c->mounts, name);
		return false;
	}
	if (is_git_dir(path)) {
		if (!is_committed(path))
			add_repository(c, path, name);
		return false;
	}
	if (layout_has(path, ".git") && repository_is_at(path, &l))
		strv_take(&c->checkouts, xasprintf("%s/", name));
	return true;
}

/* By the link back to the worktree, which git has written as an absolute or a relative path. */
static char *find_git_dir(const struct layout *l, const char *path)
{
	AUTO(freep) char *all = xasprintf("%s/worktrees", l->common_dir);
	AUTO(freep) char *wanted = xasprintf("%s/.git", path);
	AUTO(strv_free) struct strv names = { 0 };

	file_list(all, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *git_dir = xasprintf("%s/%s", all, names.items[i]);
		AUTO(freep) char *link = layout_read_line(git_dir, "gitdir");
		AUTO(freep) char *from = xstrdup(git_dir);
		const char *rest = link ? link : "";

		for (; starts_with(rest, "../") && *from; rest += strlen("../"))
			*strrchr(from, '/') = 0;
		AUTO(freep) char *joined = xasprintf("%s/%s", from, rest);
		if (streq(*rest == '/' ? rest : joined, wanted))
			return xstrdup(git_dir);
	}
	return NULL;
}

/* A folder is also missing while its disk is not mounted. Deleting it would have changed the folder
 * above since the worktree was made, which a mount point does not show. */
static bool was_deleted(const struct layout *l, const char *git_dir, const char *path)
{
	AUTO(freep) char *link = xasprintf("%s/gitdir", git_dir);
	AUTO(freep) char *above = xstrdup(path);
	AUTO(strv_free) struct strv siblings = { 0 };
	bool is_inside = path_below(path, l->main_root);
	struct stat made, st;
	int rc;

	do {
		*strrchr(above, '/') = 0;
		rc = stat(above, &st);
	} while (rc < 0 && errno == ENOENT && is_inside && *above);
	return rc == 0 && stat(link, &made) == 0 && st.st_mtime >= made.st_mtime &&
	       (is_inside || (file_list(above, &siblings) == 0 && siblings.count));
}

/* The index outlives the folder, and may be all that has what was staged. */
static int check_missing(const struct layout *l, const char *path, struct contents *c,
                         struct error *err)
{
	AUTO(child_result_free) struct child_result staged = { 0 };
	AUTO(git_view_free)
	struct git_view view = { .directory = c->git_dir, .is_submodule = true };

	if (!was_deleted(l, c->git_dir, path))
		return FAIL(err, ERR_MISSING,
		            "%s is missing, and may be on a disk that is not mounted", path);
	if (git_view_read(&view, NULL,
	                  WORDS("diff-index", "--cached", "--name-only", "-z", "--diff-filter=d",
	                        "HEAD", "--"),
	                  &staged, err))
		return -1;
	struct bytes rest = buf_bytes(&staged.out);
	for (const char *name; (name = porcelain_field(&rest));)
		strv_add(&c->edits.changed, name);
	return 0;
}

void contents_find(const struct layout *l, const char *path, struct contents *out)
{
	struct error err;
	struct stat st;

	out->git_dir = find_git_dir(l, path);
	if (!out->git_dir) {
		error_set(&out->unknown, ERR_GIT_FAILED, "%s/worktrees has no folder for it",
		          l->common_dir);
		return;
	}
	find_operation(out, out->git_dir, "");
	if (unpushed_of_worktree(out->git_dir, &out->stray, &err) < 0)
		note_failure(out, &err);
	find_submodules(out, out->git_dir);
	if (lstat(path, &st) < 0 && errno == ENOENT) {
		if (check_missing(l, path, out, &err) < 0)
			note_failure(out, &err);
		return;
	}
	/* The walk may be long, so it comes first: an edit that is made meanwhile still counts. */
	walk_folders(out, path, visit_folder);
	if (edits_find(path, "", &out->edits, &err) < 0)
		note_failure(out, &err);
	for (size_t i = 0; i < out->checkouts.count; i++)
		if (!strv_has(&out->edits.submodules, out->checkouts.items[i]) &&
		    edits_find(path, out->checkouts.items[i], &out->edits, &err) < 0)
			note_failure(out, &err);
}
