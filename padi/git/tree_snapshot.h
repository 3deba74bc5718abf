/* tree_snapshot.h: record what a checkout's files hold at one moment, and compare two such moments.
 *
 * A snapshot is a git tree in an object store of kolu's own, which borrows the blobs of committed
 * files from the repository. Taking one writes nothing to the repository and runs nothing that it
 * names. It holds the files as they are on the disk, tracked or not, except those that are ignored
 * or very large. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

/* A plain value, which stays usable in a later padi. Zero-initialised is none. */
struct tree_snapshot {
	char *top;  /* the checkout */
	char *tree; /* the id of the tree */
	/* It has every change from before began_at, and none from after ended_at. */
	int64_t began_at, ended_at;
};
void tree_snapshot_free(struct tree_snapshot *s);
struct tree_snapshot tree_snapshot_dup(const struct tree_snapshot *s);

/* Follows one checkout, so that a snapshot costs in proportion to what has changed since the last.
 * These calls are made on the event loop, and none blocks. */
struct tree_recorder;

/* folder is this recorder's own, and may hold what an earlier one has left there, also of another
 * checkout. It is made if its parent exists. directory is anywhere in the checkout. */
struct tree_recorder *tree_recorder_new(const char *folder, const char *directory);
/* Harmless on NULL. The folder stays, and no pending done is called. */
void tree_recorder_free(struct tree_recorder *r);

/* snapshot is borrowed, and NULL after a failure, which is ERR_NOT_A_REPOSITORY if the directory is
 * in no checkout. */
typedef void tree_snapshot_done(void *context, const struct tree_snapshot *snapshot,
                                const struct error *err);
/* Take a snapshot that begins no earlier than this call. Each call gets one done, in order and
 * never from inside this call. done may free the recorder. */
void tree_recorder_take(struct tree_recorder *r, tree_snapshot_done *done, void *context);
/* No snapshot but the latest will be compared again, so the room of the others can be freed. */
void tree_recorder_trim(struct tree_recorder *r);

/* Zero-initialised is empty. */
struct tree_diff {
	struct buf patch; /* for `git apply` at the top of the checkout; binary files too */
	struct changed_file {
		char *path;
		int64_t added, removed; /* lines; both -1 for a binary file */
	} * files;
	size_t count;
	struct strv
	        skipped; /* paths that changed but are not in the patch, such as very large files */
};
void tree_diff_free(struct tree_diff *d);

/* Both block, and fill the empty *out. */

/* Compare two snapshots of one checkout that were taken into that folder. */
int tree_diff_snapshots(const char *folder, const struct tree_snapshot *before,
                        const struct tree_snapshot *after, struct tree_diff *out,
                        struct error *err);
/* All that has changed since the branch left its base, uncommitted and new files included. *base
 * names that base for people; the caller frees. */
int tree_diff_branch(const char *directory, struct tree_diff *out, char **base, struct error *err);
