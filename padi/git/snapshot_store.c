#include "padi/git/snapshot_store.h"

#include <errno.h>
#include <fcntl.h>
#include <git2/sys/odb_backend.h>
#include <git2/sys/repository.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "padi/git/libgit2_config.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { DISK_BLOCK = 4 * KIB, TREE_ENTRY_BYTES = 64, OBJECT_FILE_MAX = 256 * MIB };

int snapshot_store_lock(const char *folder, struct error *err)
{
	if (mkdir(folder, 0700) < 0 && errno != EEXIST)
		return FAIL_SYSTEM(err, "cannot make %s", folder);
	AUTO(closep) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (fd < 0 || (mkdirat(fd, "objects", 0700) < 0 && errno != EEXIST))
		return FAIL_SYSTEM(err, "cannot use %s", folder);
	/* It only keeps out the last job of a freed recorder, so go on where locks do not work. */
	while (flock(fd, LOCK_EX) < 0 && errno == EINTR)
		continue;
	return fd_take(&fd);
}

static int fail_to_use(const struct snapshot_store *store, struct error *err)
{
	const git_error *cause = git_error_last();

	return FAIL(err, ERR_SYSTEM, "cannot use the snapshots in %s: %s", store->objects,
	            cause ? cause->message : "unknown error");
}

int snapshot_store_open(const char *folder, struct snapshot_store *out, struct error *err)
{
	AUTO(libgit2_config_freep) git_config *no_settings = NULL;
	git_odb_backend *loose;

	libgit2_config_init();
	out->objects = xasprintf("%s/objects", folder);
	if (git_odb_new(&out->odb) < 0 ||
	    git_odb_backend_loose(&loose, out->objects, Z_BEST_SPEED, 0, 0700, 0600) < 0)
		return fail_to_use(out, err);
	if (git_odb_add_backend(out->odb, loose, 1) < 0) {
		loose->free(loose);
		return fail_to_use(out, err);
	}
	if (git_repository_wrap_odb(&out->repo, out->odb) < 0 || git_config_new(&no_settings) < 0 ||
	    git_repository_set_config(out->repo, no_settings) < 0)
		return fail_to_use(out, err);
	return 0;
}

void snapshot_store_close(struct snapshot_store *store)
{
	git_repository_free(store->repo);
	git_odb_free(store->odb);
	free(store->objects);
	*store = (struct snapshot_store){ 0 };
}

int snapshot_store_write_blob(struct snapshot_store *store, struct bytes content, git_oid *out,
                              struct error *err)
{
	store->written_bytes += content.len + DISK_BLOCK;
	if (git_odb_write(out, store->odb, content.ptr, content.len, GIT_OBJECT_BLOB) < 0)
		return fail_to_use(store, err);
	return 0;
}

int snapshot_store_write_tree(struct snapshot_store *store, git_treebuilder *builder, git_oid *out,
                              struct error *err)
{
	store->written_bytes += git_treebuilder_entrycount(builder) * TREE_ENTRY_BYTES + DISK_BLOCK;
	return git_treebuilder_write(out, builder) < 0 ? fail_to_use(store, err) : 0;
}

/* libgit2 loops for ever on an object that has been cut short, so each is checked before a read. */
static bool is_intact(void *context, const git_oid *id)
{
	const struct snapshot_store *store = context;
	const char *hex = git_oid_tostr_s(id);
	AUTO(freep) char *path = xasprintf("%s/%.2s/%s", store->objects, hex, hex + 2);
	AUTO(buf_free) struct buf file = { 0 };
	uint8_t discarded[16 * KIB];
	z_stream stream = { 0 };
	int rc;

	if (file_read(path, OBJECT_FILE_MAX, &file) < 0 || inflateInit(&stream) != Z_OK)
		return false;
	stream.next_in = file.ptr;
	stream.avail_in = (uInt)file.len;
	do {
		stream.next_out = discarded;
		stream.avail_out = sizeof discarded;
	} while ((rc = inflate(&stream, Z_NO_FLUSH)) == Z_OK);
	inflateEnd(&stream);
	return rc == Z_STREAM_END;
}

git_tree *snapshot_store_read_tree(struct snapshot_store *store, const git_oid *id)
{
	git_tree *tree;

	return is_intact(store, id) && git_tree_lookup(&tree, store->repo, id) == 0 ? tree : NULL;
}

bool snapshot_store_read(struct snapshot_store *store, const git_oid *id, struct buf *out)
{
	git_odb_object *object;

	if (!is_intact(store, id) || git_odb_read(&object, store->odb, id) < 0)
		return false;
	buf_add(out, git_odb_object_data(object), git_odb_object_size(object));
	git_odb_object_free(object);
	return true;
}

int64_t snapshot_store_size(struct snapshot_store *store, const git_oid *id)
{
	git_object_t type;
	size_t size;

	if (!is_intact(store, id) || git_odb_read_header(&size, &type, store->odb, id) < 0)
		return -1;
	return (int64_t)size;
}

typedef bool keep_fn(void *context, const git_oid *id);

/* Temporary files go too. */
static void delete_objects_except(const struct snapshot_store *store, keep_fn *keep, void *context)
{
	AUTO(strv_free) struct strv groups = { 0 };

	file_list(store->objects, &groups);
	for (size_t i = 0; i < groups.count; i++) {
		AUTO(freep) char *group = xasprintf("%s/%s", store->objects, groups.items[i]);
		AUTO(strv_free) struct strv names = { 0 };

		file_list(group, &names);
		for (size_t n = 0; n < names.count; n++) {
			AUTO(freep) char *hex = xasprintf("%s%s", groups.items[i], names.items[n]);
			AUTO(freep) char *path = xasprintf("%s/%s", group, names.items[n]);
			git_oid id;

			if (git_oid_fromstrp(&id, hex) < 0 || !keep(context, &id))
				unlink(path);
		}
		if (rmdir(group) < 0 && errno == ENOTDIR)
			unlink(group);
	}
}

void snapshot_store_repair(struct snapshot_store *store)
{
	delete_objects_except(store, is_intact, store);
}

/* Append the id of a tree and of all in it. Returns false if a tree cannot be read. */
static bool collect_ids(struct snapshot_store *store, const git_oid *id, struct buf *ids)
{
	git_tree *tree = snapshot_store_read_tree(store, id);
	bool is_complete = tree;

	buf_add(ids, id, sizeof *id);
	for (size_t i = 0; is_complete && i < git_tree_entrycount(tree); i++) {
		const git_tree_entry *entry = git_tree_entry_byindex(tree, i);

		if (git_tree_entry_type(entry) == GIT_OBJECT_TREE)
			is_complete = collect_ids(store, git_tree_entry_id(entry), ids);
		else
			buf_add(ids, git_tree_entry_id(entry), sizeof *id);
	}
	git_tree_free(tree);
	return is_complete;
}

static int compare_ids(const void *a, const void *b)
{
	return git_oid_cmp(a, b);
}

static bool is_among(void *context, const git_oid *id)
{
	const struct buf *ids = context;

	return bsearch(id, ids->ptr, ids->len / sizeof *id, sizeof *id, compare_ids);
}

void snapshot_store_prune(struct snapshot_store *store, const struct strv *trees)
{
	AUTO(buf_free) struct buf ids = { 0 };

	for (size_t i = 0; i < trees->count; i++) {
		git_oid id;

		if (git_oid_fromstrp(&id, trees->items[i]) < 0 || !collect_ids(store, &id, &ids))
			return;
	}
	if (!ids.len)
		return;
	qsort(ids.ptr, ids.len / sizeof(git_oid), sizeof(git_oid), compare_ids);
	delete_objects_except(store, is_among, &ids);
}
