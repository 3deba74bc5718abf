/* Finds the files that differ between two snapshots, and where each version of them is kept. */
#include "padi/git/patch_files.h"
#include "padi/git/snapshot_scope.h"
#include "padi/git/snapshot_store.h"

struct comparison {
	struct snapshot_store *store;
	struct patch_files *files;
};

static void tree_freep(git_tree **tree)
{
	git_tree_free(*tree);
}

/* An entry may be NULL, here and below. */
static const git_oid *folder_id(const git_tree_entry *entry)
{
	return entry && git_tree_entry_type(entry) == GIT_OBJECT_TREE ? git_tree_entry_id(entry)
	                                                              : NULL;
}

static void set_version(struct snapshot_store *store, const git_tree_entry *entry,
                        struct file_version *out)
{
	if (!entry || folder_id(entry))
		return;
	int64_t size = snapshot_store_size(store, git_tree_entry_id(entry));
	*out = (struct file_version){ .mode = (enum file_mode)git_tree_entry_filemode(entry),
		                      .is_local = size >= 0,
		                      .size = size };
	git_oid_tostr(out->id, sizeof out->id, git_tree_entry_id(entry));
}

static bool compare_trees(struct comparison *c, const char *prefix, const git_oid *old_id,
                          const git_oid *new_id);

static bool compare_entries(struct comparison *c, const char *prefix, const char *name,
                            const git_tree_entry *old, const git_tree_entry *new)
{
	if (old && new &&git_tree_entry_filemode(old) == git_tree_entry_filemode(new) &&
	    git_oid_equal(git_tree_entry_id(old), git_tree_entry_id(new)))
		return true;
	AUTO(freep) char *path = xasprintf("%s%s", prefix, name);
	AUTO(freep) char *inner = xasprintf("%s/", path);
	if ((old && !folder_id(old)) || (new && !folder_id(new))) {
		struct patch_file *file = patch_files_add(c->files, path);

		set_version(c->store, old, &file->old);
		set_version(c->store, new, &file->new);
	}
	return compare_trees(c, inner, folder_id(old), folder_id(new));
}

/* Unlike libgit2's diff, this does not read equal folders. An id that is NULL is an empty tree.
 * Returns false if a tree cannot be read. */
static bool compare_trees(struct comparison *c, const char *prefix, const git_oid *old_id,
                          const git_oid *new_id)
{
	AUTO(tree_freep) git_tree *old = old_id ? snapshot_store_read_tree(c->store, old_id) : NULL;
	AUTO(tree_freep) git_tree *new = new_id ? snapshot_store_read_tree(c->store, new_id) : NULL;

	if ((old_id && !old) || (new_id && !new))
		return false;
	for (size_t i = 0; old && i < git_tree_entrycount(old); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(old, i);
		const char *name = git_tree_entry_name(entry);

		if (!compare_entries(c, prefix, name, entry,
		                     new ? git_tree_entry_byname(new, name) : NULL))
			return false;
	}
	for (size_t i = 0; new &&i < git_tree_entrycount(new); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(new, i);
		const char *name = git_tree_entry_name(entry);

		if (!(old && git_tree_entry_byname(old, name)) &&
		    !compare_entries(c, prefix, name, NULL, entry))
			return false;
	}
	return true;
}

/* A file that becomes ignored leaves the snapshots, but has not been deleted. */
static int omit_newly_ignored(struct safe_view *view, struct patch_files *files, struct error *err)
{
	AUTO(strv_free) struct strv present = { 0 }, ignored = { 0 };
	size_t count = files->count;
	struct stat st;

	for (size_t i = 0; i < files->count; i++) {
		const struct patch_file *file = &files->items[i];

		if (file->new.mode == MODE_ABSENT &&
		    worktree_file_stat(view->directory, file->path, &st) == 0 &&
		    (!S_ISDIR(st.st_mode) || file->old.mode == MODE_OPAQUE))
			strv_add(&present, file->path);
	}
	if (snapshot_scope_select_ignored(view, &present, &ignored, err) < 0)
		return -1;
	for (size_t i = 0; i < files->count; i++)
		if (strv_has_sorted(&ignored, files->items[i].path)) {
			files->items[i].state = PATCH_OMITTED;
			count--;
		}
	return patch_files_check_count(count, err);
}

/* Returns whether the version's blob is missing. It is then taken for a CRLF entry instead. */
static bool retry_as_crlf(struct file_version *version)
{
	git_oid id;

	if (version->size >= 0 || version->mode == MODE_OPAQUE ||
	    git_oid_fromstrp(&id, version->id) < 0)
		return false;
	snapshot_store_toggle_crlf(&id);
	git_oid_tostr(version->id, sizeof version->id, &id);
	version->is_crlf = true;
	return true;
}

static int find_borrowed_blobs(struct safe_view *view, struct patch_files *files, struct error *err)
{
	bool retries = false;

	if (patch_files_measure(view, files, err) < 0)
		return -1;
	for (size_t i = 0; i < files->count; i++) {
		retries |= retry_as_crlf(&files->items[i].old);
		retries |= retry_as_crlf(&files->items[i].new);
	}
	return retries ? patch_files_measure(view, files, err) : 0;
}

static bool load_from_store(void *store, const struct patch_file *file UNUSED,
                            struct file_version *version)
{
	git_oid id;

	return git_oid_fromstrp(&id, version->id) == 0 &&
	       snapshot_store_read(store, &id, &version->content);
}

int tree_diff_snapshots(const char *folder, const struct tree_snapshot *before,
                        const struct tree_snapshot *after, struct tree_diff *out, struct error *err)
{
	AUTO(safe_view_free) struct safe_view view = { .directory = after->top };
	AUTO(snapshot_store_close) struct snapshot_store store = { 0 };
	AUTO(patch_files_free) struct patch_files files = { 0 };
	git_oid old, new;

	if (!before->tree || !after->tree || !after->top || !streq_ptr(before->top, after->top))
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "the two snapshots are not of the same checkout");
	if (streq(before->tree, after->tree))
		return 0;
	if (snapshot_store_open(folder, &store, err) < 0)
		return -1;
	if (git_oid_fromstrp(&old, before->tree) < 0 || git_oid_fromstrp(&new, after->tree) < 0 ||
	    !compare_trees(&(struct comparison){ &store, &files }, "", &old, &new))
		return FAIL(
		        err, ERR_DAMAGED,
		        "a snapshot of %s is missing or damaged, as it can be after a power cut",
		        after->top);
	if (omit_newly_ignored(&view, &files, err) < 0 ||
	    find_borrowed_blobs(&view, &files, err) < 0)
		return -1;
	return patch_files_diff(&view, &files, load_from_store, &store, out, err);
}
