#include "padi/git/snapshot_scanner.h"

#include "padi/git/snapshot_content.h"
#include "padi/git/snapshot_scope.h"
#include "padi/git/tree_watch.h"
#include "proto/lib/clock.h"
#include "proto/lib/disk_space.h"
#include "proto/lib/fd.h"

enum {
	CHANGED_PATHS_MAX = 512,
	/* Only a full scan removes the watches of folders that have gone. */
	ADDED_WATCHES_MAX = 2048,
	WATCH_RETRY_MS = 300000,
	STORE_BYTES_MAX = 1024 * MIB,
	TRIM_GROWTH_MIN = MIB,
};

void snapshot_changes_clear(struct snapshot_changes *changes)
{
	strv_free(&changes->paths);
	changes->needs_full_scan = false;
}

void snapshot_changes_add(struct snapshot_changes *changes, const struct file_change *change)
{
	if (!change->path || changes->paths.count == CHANGED_PATHS_MAX) {
		snapshot_changes_clear(changes);
		changes->needs_full_scan = true;
	} else if (!changes->needs_full_scan) {
		strv_add_once(&changes->paths, change->path);
	}
}

static void forget_files(struct snapshot_scanner *scanner)
{
	snapshot_node_free(scanner->root);
	scanner->root = NULL;
	path_listing_free(&scanner->tracked);
	scanner->index_signature = 0;
}

void snapshot_scanner_free(struct snapshot_scanner *scanner)
{
	forget_files(scanner);
	inotify_set_free(scanner->watches);
	repo_layout_free(&scanner->repo);
	free(scanner->folder);
	free(scanner->directory);
}

/* Once found, the top is followed, as the directory below it may be deleted. */
static int find_checkout(struct snapshot_scanner *scanner, struct error *err)
{
	AUTO(repo_layout_free) struct repo_layout repo = { 0 };
	const char *start = scanner->repo.top ? scanner->repo.top : scanner->directory;
	struct stat st;

	if (repo_layout_find(start, &repo, err) < 0)
		return -1;
	if (!repo.top || stat(repo.top, &st) < 0)
		return FAIL(err, ERR_NOT_A_REPOSITORY, "%s is not in a checkout", start);
	if (repo_layout_equal(&repo, &scanner->repo) && st.st_ino == scanner->top_inode)
		return 0;
	forget_files(scanner);
	repo_layout_free(&scanner->repo);
	scanner->repo = repo_layout_copy(&repo);
	scanner->top_inode = st.st_ino;
	return 0;
}

/* A path whose entry in the index changes may start or cease to be ignored, and the repository may
 * lose the blob that was borrowed for it. So it is marked. */
static int update_tracked(struct snapshot_scanner *scanner, struct safe_view *view,
                          struct error *err)
{
	AUTO(freep) char *index = xasprintf("%s/index", scanner->repo.git_dir);
	AUTO(path_listing_free) struct path_listing old = { 0 };
	AUTO(strv_free) struct strv changed = { 0 };
	struct stat st;

	if (stat(index, &st) < 0)
		st = (struct stat){ 0 };
	if (scanner->index_signature == worktree_file_signature(&st))
		return 0;
	scanner->index_signature = worktree_file_is_racy(&st) ? 0 : worktree_file_signature(&st);
	old = scanner->tracked;
	scanner->tracked = (struct path_listing){ 0 };
	if (path_listing_of_index(view, &scanner->tracked, err) < 0)
		return -1;
	if (scanner->root->mode == MODE_FOLDER)
		path_listing_compare(&old, &scanner->tracked, &changed);
	for (size_t i = 0; i < changed.count; i++)
		snapshot_node_mark(scanner->root, changed.items[i]);
	return 0;
}

static void mark_changes(struct snapshot_scanner *scanner, const struct snapshot_changes *changes)
{
	if (changes->needs_full_scan || !scanner->is_watched ||
	    scanner->added_watches > ADDED_WATCHES_MAX)
		snapshot_node_mark(scanner->root, "");
	for (size_t i = 0; i < changes->paths.count; i++) {
		const char *path = changes->paths.items[i], *slash = strrchr(path, '/');
		const char *name = slash ? slash + 1 : path;
		AUTO(freep) char *folder = xstrndup(path, (size_t)(name - path));

		snapshot_node_mark(scanner->root, path);
		if (word_in(name, ".git .gitignore"))
			snapshot_node_mark(scanner->root, folder);
	}
}

static int walk_and_watch(struct snapshot_scanner *scanner, struct snapshot_walk *walk,
                          struct error *err)
{
	struct inotify_set *watches = scanner->watches;
	bool is_full = scanner->root->is_stale;

	if (is_full && (clock_now_ms() < scanner->unwatched_until_ms ||
	                repo_layout_is_networked(&scanner->repo))) {
		scanner->is_watched = false;
		return snapshot_walk_run(walk, scanner->root, err);
	}
	if (is_full) {
		inotify_set_begin(watches);
		tree_watch_usual_rules(&scanner->repo, watches);
		tree_watch_configured_rules(&scanner->repo, walk->view, watches);
	}
	walk->watches = watches;
	int rc = snapshot_walk_run(walk, scanner->root, err);
	scanner->added_watches = is_full ? 0 : scanner->added_watches + walk->watched_folders;
	scanner->is_watched =
	        rc == 0 && !walk->misses_events && !inotify_set_is_incomplete(watches);
	if (is_full && inotify_set_is_incomplete(watches))
		scanner->unwatched_until_ms = clock_now_ms() + WATCH_RETRY_MS;
	/* Watches that are not relied on are freed for other checkouts. */
	if (!scanner->is_watched)
		inotify_set_abandon(watches);
	else if (is_full)
		inotify_set_end(watches);
	return rc;
}

static int64_t room_in_store(struct snapshot_scanner *scanner)
{
	int64_t on_disk = disk_space_above_reserve(scanner->folder);

	if (scanner->store_bytes > STORE_BYTES_MAX / 2)
		scanner->store_bytes = disk_space_used(scanner->folder);
	return MIN(on_disk, STORE_BYTES_MAX - (int64_t)scanner->store_bytes);
}

static int scan(struct snapshot_scanner *scanner, struct snapshot_store *store,
                const struct snapshot_changes *changes, struct error *err)
{
	AUTO(safe_view_free) struct safe_view view = { .directory = scanner->repo.top };
	AUTO(strv_free) struct strv own_folders = { 0 };
	struct snapshot_walk walk = { &view, &scanner->tracked, &own_folders,
		                      .is_cancelled = &scanner->is_cancelled };
	bool is_first = !scanner->root;

	if (is_first) {
		snapshot_store_repair(store);
		scanner->store_bytes = disk_space_used(scanner->folder);
		scanner->root = snapshot_node_new("");
	}
	mark_changes(scanner, changes);
	if (update_tracked(scanner, &view, err) < 0)
		return -1;
	if (!scanner->root->is_marked)
		return 0;
	snapshot_scope_own_folders(scanner->repo.top, scanner->folder, &own_folders);
	int rc = walk_and_watch(scanner, &walk, err);
	if (rc == 0)
		rc = snapshot_content_record(&walk, store, room_in_store(scanner), is_first, err);
	walked_files_free(&walk.unread);
	return rc < 0 ? -1 : snapshot_node_write(scanner->root, store, err);
}

/* Returns the descriptor of the store's lock, or -1. */
static int open_store(struct snapshot_scanner *scanner, struct snapshot_store *store,
                      struct error *err)
{
	AUTO(closep)
	int lock = scanner->is_cancelled ? -1 : snapshot_store_lock(scanner->folder, err);

	/* The folder may belong to another recorder by now. */
	if (scanner->is_cancelled)
		return FAIL(err, ERR_ABANDONED, "the snapshot is no longer wanted");
	return lock < 0 || snapshot_store_open(scanner->folder, store, err) < 0 ? -1
	                                                                        : fd_take(&lock);
}

static int take_once(struct snapshot_scanner *scanner, const struct snapshot_changes *changes,
                     struct error *err)
{
	AUTO(snapshot_store_close) struct snapshot_store store = { 0 };

	if (find_checkout(scanner, err) < 0)
		return -1;
	AUTO(closep) int lock = open_store(scanner, &store, err);
	if (lock < 0)
		return -1;
	if (scanner->root && snapshot_store_size(&store, &scanner->root->id) < 0)
		forget_files(scanner);
	int rc = scan(scanner, &store, changes, err);
	scanner->store_bytes += store.written_bytes;
	return rc;
}

int snapshot_scanner_take(struct snapshot_scanner *scanner, const struct snapshot_changes *changes,
                          char **tree, struct error *err)
{
	/* git fails if, for one, a folder turns into a link while it is asked about a file there.
	 */
	for (int tries = 1; take_once(scanner, changes, err) < 0; tries++) {
		forget_files(scanner);
		inotify_set_abandon(scanner->watches);
		if (tries == 2 || err->kind != ERR_GIT_FAILED)
			return -1;
	}
	*tree = xstrdup(git_oid_tostr_s(&scanner->root->id));
	return 0;
}

bool snapshot_scanner_wants_trim(const struct snapshot_scanner *scanner)
{
	return scanner->store_bytes >
	       scanner->trimmed_bytes + MAX(scanner->trimmed_bytes / 4, TRIM_GROWTH_MIN);
}

int snapshot_scanner_trim(struct snapshot_scanner *scanner, const struct strv *trees,
                          struct error *err)
{
	AUTO(snapshot_store_close) struct snapshot_store store = { 0 };
	AUTO(closep) int lock = open_store(scanner, &store, err);

	if (lock < 0)
		return -1;
	snapshot_store_prune(&store, trees);
	scanner->trimmed_bytes = scanner->store_bytes = disk_space_used(scanner->folder);
	return 0;
}
