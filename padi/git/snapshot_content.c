#include "padi/git/snapshot_content.h"

#include <errno.h>

#include "padi/git/index_stat.h"
#include "padi/git/porcelain.h"

enum {
	/* What one snapshot may copy. The smallest files go first, and the rest are opaque. */
	COPIED_FILES_MAX = 5000,
	COPIED_BYTES_MAX = 64 * MIB,
	ALWAYS_COPIED_FILES = 256,
};

/* Only a blob that is both in HEAD and in the index is borrowed. HEAD's reflog keeps it from `git
 * gc` for a while after that ends, and the change to the index makes the next snapshot copy it. */
struct committed_files {
	struct path_listing head;
	struct index_stat *stats; /* for each of head; zero unless the index has the same blob */
	int64_t index_written_ns;
};

static void committed_files_free(struct committed_files *committed)
{
	path_listing_free(&committed->head);
	free(committed->stats);
}

/* A failure, as on a branch with no commit yet, only means that less is borrowed. */
static void read_committed_files(struct safe_view *view, struct committed_files *out)
{
	struct safe_view_options options = { .output_max = PATH_LISTING_MAX };
	AUTO(buf_free) struct buf listing = { 0 };

	if (path_listing_of_commit(view, "HEAD", true, &out->head, NULL) < 0)
		return;
	out->stats = xcalloc(out->head.count + 1, sizeof *out->stats);
	out->index_written_ns = index_stat_written_ns(view->repo.git_dir);
	/* A filter may change the bytes and keep the size, so files that have one are left out. */
	if (safe_view_read(view, &options,
	                   WORDS("ls-files", "--stage", "--debug", "-z", "--", ":(attr:!filter)"),
	                   &listing, NULL))
		return;
	struct bytes rest = buf_bytes(&listing);
	for (const char *line; (line = porcelain_field(&rest));) {
		struct index_stat cached = index_stat_take(&rest);
		const char *id = strchr(line, ' '), *tab = strchr(line, '\t');
		const struct listed_path *blob =
		        tab ? path_listing_find(&out->head, tab + 1) : NULL;

		if (id && blob && starts_with(id + 1, blob->id))
			out->stats[blob - out->head.entries] = cached;
	}
}

static void set_content(const struct walked_file *file, const git_oid *id)
{
	snapshot_node_set_mode(file->node, worktree_file_mode(&file->st));
	file->node->id = *id;
	file->node->signature = worktree_file_signature(&file->st);
	file->node->is_racy = file->is_racy;
}

static bool hashes_to(const struct buf *content, const git_oid *wanted)
{
	git_oid id;

	return git_odb_hash(&id, buf_bytes(content).ptr, content->len, GIT_OBJECT_BLOB) == 0 &&
	       git_oid_equal(&id, wanted);
}

/* Returns whether the repository has the file's content. */
static bool borrow(const struct snapshot_walk *walk, const struct committed_files *committed,
                   const struct walked_file *file)
{
	const struct listed_path *blob = path_listing_find(&committed->head, file->path);
	const struct listed_path *staged = path_listing_find(walk->tracked, file->path);
	const char *top = walk->view->directory;
	AUTO(buf_free) struct buf content = { 0 };
	off_t size = file->st.st_size;
	git_oid id;

	if (!blob || !staged || !streq(staged->id, blob->id) || size < blob->size ||
	    size > 2 * (off_t)blob->size || git_oid_fromstrn(&id, blob->id, GIT_OID_HEXSZ) < 0)
		return false;
	bool may_be_crlf = size > blob->size;
	if (may_be_crlf || !index_stat_matches(&committed->stats[blob - committed->head.entries],
	                                       &file->st, committed->index_written_ns)) {
		if (worktree_file_read(top, file->path, worktree_file_mode(&file->st), &content) <
		            0 ||
		    (may_be_crlf && !crlf_remove(&content)) || !hashes_to(&content, &id))
			return false;
	}
	if (may_be_crlf)
		snapshot_store_toggle_crlf(&id);
	set_content(file, &id);
	return true;
}

/* A file that was only to be read again as a precaution keeps what it has. */
static void leave_unread(const struct walked_file *file)
{
	uint64_t signature = worktree_file_signature(&file->st);

	if (file->node->signature != signature)
		snapshot_node_set_opaque(file->node, signature);
}

static int copy(const char *top, struct snapshot_store *store, const struct walked_file *file,
                struct error *err)
{
	AUTO(buf_free) struct buf content = { 0 };
	int rc = worktree_file_read(top, file->path, worktree_file_mode(&file->st), &content);
	git_oid id;

	if (rc == -ENOENT || rc == -ENOTDIR)
		snapshot_node_set_mode(file->node, MODE_ABSENT);
	else if (rc < 0)
		leave_unread(file);
	else if (snapshot_store_write_blob(store, buf_bytes(&content), &id, err) < 0)
		return -1;
	else
		set_content(file, &id);
	return 0;
}

static int compare_sizes(const void *left, const void *right)
{
	const struct walked_file *a = left, *b = right;

	if (a->st.st_size == b->st.st_size)
		return strcmp(a->path, b->path);
	return a->st.st_size < b->st.st_size ? -1 : 1;
}

int snapshot_content_record(struct snapshot_walk *walk, struct snapshot_store *store,
                            int64_t room_bytes, bool is_first, struct error *err)
{
	AUTO(committed_files_free) struct committed_files committed = { 0 };
	struct walked_files *files = &walk->unread;
	const char *top = walk->view->directory;
	int64_t bytes_left = MIN(room_bytes, COPIED_BYTES_MAX), files_left = COPIED_FILES_MAX;

	if (!files->count)
		return 0;
	if (is_first || files->count > ALWAYS_COPIED_FILES)
		read_committed_files(walk->view, &committed);
	qsort(files->items, files->count, sizeof *files->items, compare_sizes);
	for (size_t i = 0; i < files->count; i++) {
		const struct walked_file *file = &files->items[i];
		bool is_too_large = file->st.st_size > WORKTREE_FILE_MAX;

		if (*walk->is_cancelled)
			return FAIL(err, ERR_ABANDONED, "the snapshot is no longer wanted");
		if (!is_too_large && borrow(walk, &committed, file))
			continue;
		if (is_too_large || !files_left || file->st.st_size > bytes_left) {
			leave_unread(file);
			continue;
		}
		files_left--;
		bytes_left -= file->st.st_size;
		if (copy(top, store, file, err) < 0)
			return -1;
	}
	return 0;
}
