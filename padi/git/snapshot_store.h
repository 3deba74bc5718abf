/* snapshot_store.h: the folder of loose git objects that holds one recorder's snapshots.
 *
 * The store is not a repository: it has no refs, index or lock files, and its ids are SHA-1
 * whatever the repository uses. It has every tree of a snapshot. An entry for a file is one of:
 *   copied    the id of a blob in the store
 *   borrowed  the id, or the first 20 bytes of the id, of a blob that only the repository has
 *   CRLF      the same after snapshot_store_toggle_crlf, for that blob with a CR before each LF
 *   opaque    MODE_OPAQUE and a fingerprint, which changes when the file does
 * The repository is no git alternate, because git touches an alternate's copy of an object that it
 * is asked to write, and then relies on that copy although `git gc` may delete it.
 *
 * Nothing is synced to the disk. Every call blocks. */
#pragma once
#include <git2.h>

#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Zero-initialised is closed. */
struct snapshot_store {
	char *objects;
	git_odb *odb;
	git_repository *repo;   /* wraps odb, for the calls on trees */
	uint64_t written_bytes; /* since it was opened; an estimate from above */
};

/* Make the folder if need be, but not its parent, and wait until no one else writes to it. Returns
 * a descriptor that holds the lock, or -1. Readers need no lock. */
int snapshot_store_lock(const char *folder, struct error *err);
/* Close *out also after a failure. */
int snapshot_store_open(const char *folder, struct snapshot_store *out, struct error *err);
void snapshot_store_close(struct snapshot_store *store);

int snapshot_store_write_blob(struct snapshot_store *store, struct bytes content, git_oid *out,
                              struct error *err);
int snapshot_store_write_tree(struct snapshot_store *store, git_treebuilder *builder, git_oid *out,
                              struct error *err);
/* Returns NULL if it is missing or damaged. The caller frees. */
git_tree *snapshot_store_read_tree(struct snapshot_store *store, const git_oid *id);
/* Append an object's content. Returns false if it is missing or damaged. */
bool snapshot_store_read(struct snapshot_store *store, const git_oid *id, struct buf *out);
/* Returns -1 if the object is missing or damaged. */
int64_t snapshot_store_size(struct snapshot_store *store, const git_oid *id);

static inline void snapshot_store_toggle_crlf(git_oid *id)
{
	id->id[GIT_OID_RAWSZ - 1] ^= 0xff;
}

/* Delete what a crash has left half-written, which would otherwise never be written again. */
void snapshot_store_repair(struct snapshot_store *store);
/* Delete all that these trees do not need. Deletes nothing if one of them cannot be read. */
void snapshot_store_prune(struct snapshot_store *store, const struct strv *trees);
