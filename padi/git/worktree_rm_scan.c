#include "padi/git/worktree_rm_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>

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

void worktree_rm_scan_free(struct worktree_contents *c)
{
	for (size_t i = 0; i < c->inner_count; i++) {
		free(c->inner[i].git_dir);
		free(c->inner[i].name);
		strv_free(&c->inner[i].unpushed.tips);
	}
	free(c->inner);
	free(c->git_dir);
	uncommitted_free(&c->files);
	strv_free(&c->branchless.tips);
	strv_free(&c->checkouts);
	strv_free(&c->operations);
	strv_free(&c->mounts);
}

static void note_failure(struct worktree_contents *c, const struct error *err)
{
	if (!c->failure.kind)
		c->failure = *err;
}

static void note_unreadable(struct worktree_contents *c, const char *path, int code)
{
	struct error err;

	errno = code;
	error_set_system(&err, "cannot read %s", path);
	note_failure(c, &err);
}

static void find_operation(struct worktree_contents *c, const char *git_dir, const char *name)
{
	for (size_t i = 0; i < COUNT(OPERATIONS); i++) {
		if (path_exists(git_dir, OPERATIONS[i].file)) {
			strv_take(&c->operations, xasprintf("%s%s%s", OPERATIONS[i].name,
			                                    *name ? " in " : "", name));
			return;
		}
	}
}

static bool is_git_dir(const char *path)
{
	return path_exists(path, "HEAD") && path_exists(path, "objects") &&
	       path_exists(path, "refs");
}

/* Returns whether to go on into the folder. name is its path below the start of the walk. */
typedef bool folder_visitor(struct worktree_contents *c, const char *path, const char *name);

static void walk_folders(struct worktree_contents *c, const char *top, folder_visitor *visit)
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

static void find_submodules(struct worktree_contents *c, const char *git_dir);

static void add_repository(struct worktree_contents *c, const char *git_dir, const char *name)
{
	AUTO(freep) char *modules = xasprintf("%s/modules", c->git_dir ? c->git_dir : "");
	const char *submodule = path_below(git_dir, modules);
	struct inner_repository inner = { xstrdup(git_dir), xstrdup(submodule ? submodule : name),
		                          .is_submodule = submodule,
		                          .has_worktrees = path_exists(git_dir, "worktrees") };
	struct error err;

	inner.is_unreadable = unpushed_of_repository(git_dir, &inner.unpushed, &err) < 0;
	if (inner.is_unreadable)
		note_failure(c, &err);
	find_operation(c, git_dir, inner.name);
	c->inner = xrealloc(c->inner, (c->inner_count + 1) * sizeof *c->inner);
	c->inner[c->inner_count++] = inner;
	find_submodules(c, git_dir);
}

static bool visit_module(struct worktree_contents *c, const char *path, const char *name)
{
	if (!is_git_dir(path))
		return true;
	add_repository(c, path, name);
	return false;
}

/* Submodules are found by their git directories, which outlast deinit and removal. */
static void find_submodules(struct worktree_contents *c, const char *git_dir)
{
	AUTO(freep) char *modules = xasprintf("%s/modules", git_dir);

	walk_folders(c, modules, visit_module);
}

/* Whether the enclosing repository tracks git_dir, as it may a bare repository among test data. */
static bool is_committed(const char *git_dir)
{
	const char *name = strrchr(git_dir, '/') + 1;
	AUTO(freep) char *parent = xstrndup(git_dir, (size_t)(name - git_dir));
	AUTO(freep) char *head = xasprintf(":(literal)%s/HEAD", name);
	AUTO(safe_view_free) struct safe_view view = { .directory = parent };
	AUTO(freep) char *listed = safe_view_text(&view, WORDS("ls-files", "--", head));

	return listed;
}

static bool visit_folder(struct worktree_contents *c, const char *path, const char *name)
{
	AUTO(repo_layout_free) struct repo_layout nested = { 0 };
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
	if (path_exists(path, ".git") && repo_layout_is_top(path, &nested))
		strv_take(&c->checkouts, xasprintf("%s/", name));
	return true;
}

/* The worktree's git directory is the one whose file `gitdir` points back to the worktree, by an
 * absolute or a relative path. */
static char *find_git_dir(const struct repo_layout *repo, const char *path)
{
	AUTO(freep) char *all = xasprintf("%s/worktrees", repo->common_dir);
	AUTO(freep) char *wanted = xasprintf("%s/.git", path);
	AUTO(strv_free) struct strv names = { 0 };

	file_list(all, &names);
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *git_dir = xasprintf("%s/%s", all, names.items[i]);
		AUTO(freep) char *link = path_read_line(git_dir, "gitdir");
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

/* Whether a missing worktree was deleted, and is not just on a disk that is not mounted. A deletion
 * changes the mtime of the parent folder, whereas a mount point is older than the worktree. */
static bool was_deleted(const struct repo_layout *repo, const char *git_dir, const char *path)
{
	AUTO(freep) char *link = xasprintf("%s/gitdir", git_dir);
	AUTO(freep) char *above = xstrdup(path);
	AUTO(strv_free) struct strv siblings = { 0 };
	bool is_inside = path_below(path, repo->main_root);
	struct stat made, st;
	int rc;

	do {
		*strrchr(above, '/') = 0;
		rc = stat(above, &st);
	} while (rc < 0 && errno == ENOENT && is_inside && *above);
	return rc == 0 && stat(link, &made) == 0 && st.st_mtime >= made.st_mtime &&
	       (is_inside || (file_list(above, &siblings) == 0 && siblings.count));
}

/* The index outlives the folder, and may hold the only copy of staged changes. */
static int check_missing(const struct repo_layout *repo, const char *path,
                         struct worktree_contents *c, struct error *err)
{
	AUTO(safe_view_free) struct safe_view view = { c->git_dir, .skips_owner_check = true };

	if (!was_deleted(repo, c->git_dir, path))
		return FAIL(err, ERR_MISSING,
		            "%s is missing, and may be on a disk that is not mounted", path);
	const char *const *staged = WORDS("diff-index", "--cached", "--name-only", "-z",
	                                  "--diff-filter=d", "HEAD", "--");
	return safe_view_lines(&view, NULL, staged, &c->files.changed, err) ? -1 : 0;
}

void worktree_rm_scan(const struct repo_layout *repo, const char *path,
                      struct worktree_contents *out)
{
	struct error err;
	struct stat st;

	out->git_dir = find_git_dir(repo, path);
	if (!out->git_dir) {
		error_set(&out->failure, ERR_GIT_FAILED, "%s/worktrees has no folder for it",
		          repo->common_dir);
		return;
	}
	find_operation(out, out->git_dir, "");
	if (unpushed_of_worktree(out->git_dir, &out->branchless, &err) < 0)
		note_failure(out, &err);
	find_submodules(out, out->git_dir);
	if (lstat(path, &st) < 0 && errno == ENOENT) {
		if (check_missing(repo, path, out, &err) < 0)
			note_failure(out, &err);
		return;
	}
	/* The walk may be long. It comes first, so that an edit made meanwhile is still found. */
	walk_folders(out, path, visit_folder);
	if (uncommitted_find(path, "", &out->files, &err) < 0)
		note_failure(out, &err);
	for (size_t i = 0; i < out->checkouts.count; i++)
		if (!strv_has(&out->files.submodules, out->checkouts.items[i]) &&
		    uncommitted_find(path, out->checkouts.items[i], &out->files, &err) < 0)
			note_failure(out, &err);
}
