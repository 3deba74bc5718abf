#include "padi/git/snapshot_walk.h"

#include <errno.h>

#include "padi/git/porcelain.h"
#include "padi/git/revision.h"
#include "padi/git/snapshot_scope.h"
#include "padi/git/status.h"
#include "padi/git/tree_watch.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

enum {
	UNTRACKED_MAX = 50000,
	/* Each costs several runs of git. Of any further ones, only the folder itself is checked.
	 */
	NESTED_CHECKOUTS_MAX = 64,
};

void walked_files_free(struct walked_files *files)
{
	for (size_t i = 0; i < files->count; i++)
		free(files->items[i].path);
	free(files->items);
	*files = (struct walked_files){ 0 };
}

/* The list gets its own copy of the path. */
static void add_file(struct walked_files *files, const struct walked_file *file)
{
	files->items = xgrow(files->items, files->count, sizeof *file);
	files->items[files->count] = *file;
	files->items[files->count++].path = xstrdup(file->path);
}

/* Changes with the checkout's HEAD, and with any file that its `git status` lists. */
static uint64_t fingerprint_checkout(struct safe_view *view)
{
	AUTO(status_free) struct status_result status = { 0 };
	AUTO(buf_free) struct buf state = { 0 };
	AUTO(freep) char *head = revision_commit(view, "HEAD");
	struct status_line line;
	struct error ignored;
	struct stat st;

	buf_puts(&state, head ? head : "");
	status_collect(view, &(struct status_query){ .untracked = "all" }, &status, &ignored);
	for (struct bytes rest = buf_bytes(&status.lines); porcelain_status(&rest, &line) > 0;) {
		bool exists = worktree_file_stat(view->directory, line.path, &st) == 0;

		buf_printf(&state, "%s %jx\n", line.path,
		           (uintmax_t)(exists ? worktree_file_signature(&st) : 0));
	}
	return hash_bytes(buf_bytes(&state));
}

/* Returns whether the folder is a submodule or another repository, which is then one opaque node.
 */
static bool visit_nested_checkout(struct snapshot_walk *walk, const struct walked_file *folder,
                                  const char *full_path, const char *prefix)
{
	AUTO(repo_layout_free) struct repo_layout nested = { 0 };

	if (!*folder->path || path_listing_has_folder(walk->tracked, folder->path) ||
	    !repo_layout_is_top(full_path, &nested))
		return false;
	/* Unlike a submodule, an untracked repository has to pass git's check of its owner. */
	struct safe_view *view = safe_view_of_submodule(walk->view, nested.top);
	view->skips_owner_check = path_listing_find(walk->tracked, folder->path);
	if (++walk->nested_count > NESTED_CHECKOUTS_MAX || safe_view_open(view, NULL) < 0) {
		snapshot_node_set_opaque(folder->node, worktree_file_signature(&folder->st));
		return true;
	}
	if (walk->watches && tree_watch_submodule(walk->view, &nested, prefix, walk->watches) < 0)
		walk->misses_events = true;
	snapshot_node_set_opaque(folder->node, fingerprint_checkout(view));
	return true;
}

static void watch_folder(struct snapshot_walk *walk, const struct stat *st, char *full_path,
                         const char *prefix)
{
	if (!walk->watches || inotify_set_is_incomplete(walk->watches))
		return;
	if (st->st_dev != walk->device &&
	    repo_layout_is_networked(&(struct repo_layout){ .top = full_path }))
		walk->misses_events = true;
	inotify_set_add_folder(walk->watches, full_path, prefix);
	walk->watched_folders++;
}

static void visit(struct snapshot_walk *walk, struct snapshot_node *node, const char *parent);

static void list_folder(struct snapshot_walk *walk, const struct walked_file *folder)
{
	AUTO(freep) char *full_path = xasprintf("%s/%s", walk->view->directory, folder->path);
	AUTO(freep) char *prefix = xasprintf("%s%s", folder->path, *folder->path ? "/" : "");
	AUTO(strv_free) struct strv names = { 0 };
	struct snapshot_node *node = folder->node;

	if (strv_has(walk->own_folders, folder->path) || safe_view_is_parent_folder(full_path)) {
		snapshot_node_set_mode(node, MODE_ABSENT);
		return;
	}
	watch_folder(walk, &folder->st, full_path, prefix);
	if (file_list(full_path, &names) < 0) {
		snapshot_node_set_opaque(node, worktree_file_signature(&folder->st));
		return;
	}
	strv_sort(&names);
	if (strv_has_sorted(&names, ".git") &&
	    visit_nested_checkout(walk, folder, full_path, prefix))
		return;
	snapshot_node_set_mode(node, MODE_FOLDER);
	snapshot_node_set_children(node, &names);
	for (size_t i = 0; i < node->count; i++)
		visit(walk, node->children[i], prefix);
}

/* The file or folder exists, and is not ignored. */
static void admit(struct snapshot_walk *walk, const struct walked_file *file)
{
	struct snapshot_node *node = file->node;
	bool is_linked = !S_ISDIR(file->st.st_mode) && file->st.st_nlink > 1;

	walk->found_new_link |= is_linked && !node->is_linked;
	node->is_linked = is_linked;
	if (S_ISDIR(file->st.st_mode))
		list_folder(walk, file);
	else if (node->signature != worktree_file_signature(&file->st) ||
	         (node->mode != MODE_OPAQUE && (node->is_stale || node->is_racy)))
		add_file(&walk->unread, file);
}

static bool must_stop(const struct snapshot_walk *walk)
{
	return *walk->is_cancelled || walk->untracked_count > UNTRACKED_MAX;
}

/* parent is the path of the node's folder and a slash, or is empty. */
static void visit(struct snapshot_walk *walk, struct snapshot_node *node, const char *parent)
{
	const char *top = walk->view->directory;
	AUTO(freep) char *full_path = xasprintf("%s/%s%s", top, parent, node->name);
	struct walked_file file = { .node = node, .path = full_path + strlen(top) + 1 };

	if (must_stop(walk))
		return;
	node->is_marked = true;
	int cause = lstat(full_path, &file.st) < 0 ? errno : 0;
	file.is_racy = worktree_file_is_racy(&file.st);
	if (cause && cause != ENOENT && cause != ENOTDIR)
		snapshot_node_set_opaque(node, 0);
	else if (cause || streq(node->name, ".git") || worktree_file_mode(&file.st) == MODE_ABSENT)
		snapshot_node_set_mode(node, MODE_ABSENT);
	else if (!*file.path || path_listing_find(walk->tracked, file.path) ||
	         (S_ISDIR(file.st.st_mode) && path_listing_has_folder(walk->tracked, file.path)))
		admit(walk, &file);
	else
		add_file(&walk->untracked, &file);
}

/* Go down to the marked nodes, without looking at the folders on the way. */
static void visit_marked(struct snapshot_walk *walk, struct snapshot_node *node, const char *parent)
{
	if (node->is_stale || node->mode != MODE_FOLDER) {
		visit(walk, node, parent);
		return;
	}
	AUTO(freep) char *prefix = xasprintf("%s%s%s", parent, node->name, *node->name ? "/" : "");
	for (size_t i = 0; i < node->count; i++)
		if (node->children[i]->is_marked)
			visit_marked(walk, node->children[i], prefix);
}

/* One run of git serves a whole level of untracked folders. */
static int admit_unignored(struct snapshot_walk *walk, struct error *err)
{
	AUTO(walked_files_free) struct walked_files batch = walk->untracked;
	AUTO(strv_free) struct strv paths = { 0 }, ignored = { 0 };
	bool is_tracked_only = snapshot_scope_is_tracked_only(walk->view);

	walk->untracked = (struct walked_files){ 0 };
	for (size_t i = 0; !is_tracked_only && i < batch.count; i++)
		strv_add(&paths, batch.items[i].path);
	if (snapshot_scope_select_ignored(walk->view, &paths, &ignored, err) < 0)
		return -1;
	walk->untracked_count += paths.count - ignored.count;
	for (size_t i = 0; i < batch.count && !must_stop(walk); i++)
		if (is_tracked_only || strv_has_sorted(&ignored, batch.items[i].path))
			snapshot_node_set_mode(batch.items[i].node, MODE_ABSENT);
		else
			admit(walk, &batch.items[i]);
	return 0;
}

static int walk_once(struct snapshot_walk *walk, struct snapshot_node *root, struct error *err)
{
	const char *top = walk->view->directory;

	walk->untracked_count = walk->nested_count = 0;
	visit_marked(walk, root, "");
	while (walk->untracked.count && !must_stop(walk))
		if (admit_unignored(walk, err) < 0)
			return -1;
	walked_files_free(&walk->untracked);
	if (*walk->is_cancelled)
		return FAIL(err, ERR_ABANDONED, "the snapshot is no longer wanted");
	if (must_stop(walk))
		return FAIL(err, ERR_TOO_LARGE,
		            "%s has more than %d untracked files; add those that are generated to "
		            ".gitignore",
		            top, UNTRACKED_MAX);
	if (root->mode != MODE_FOLDER)
		return FAIL(err, ERR_UNREADABLE, "cannot list the files of %s", top);
	return 0;
}

int snapshot_walk_run(struct snapshot_walk *walk, struct snapshot_node *root, struct error *err)
{
	struct stat st;

	if (stat(walk->view->directory, &st) == 0)
		walk->device = st.st_dev;
	if (walk_once(walk, root, err) < 0)
		return -1;
	if (root->is_stale || !walk->found_new_link)
		return 0;
	/* No event names the file that a new hard link was made from. */
	walked_files_free(&walk->unread);
	root->is_stale = true;
	return walk_once(walk, root, err);
}
