/* snapshot_scanner.h: the blocking half of a tree_recorder, which one job at a time uses.
 *
 * A partial scan looks only at the paths that events have named, and at those whose entries in the
 * index have changed. A full scan renews the watches and stats every file. It is needed at first,
 * after a failure, when an ignore rule may have changed, and whenever events cannot be trusted. */
#pragma once
#include "padi/git/snapshot_walk.h"

/* What has changed since the last scan. Zero-initialised is nothing. */
struct snapshot_changes {
	bool needs_full_scan; /* paths is then empty */
	struct strv paths;
};

/* Record an event from a scanner's watches. It does not block. */
void snapshot_changes_add(struct snapshot_changes *changes, const struct file_change *change);
void snapshot_changes_clear(struct snapshot_changes *changes);

/* Set the first three, which it then owns, and leave the rest zero. */
struct snapshot_scanner {
	char *folder, *directory;
	struct inotify_set *watches;
	atomic_bool is_cancelled; /* any thread may set it, to end a job early */

	struct repo_layout repo;
	ino_t top_inode;
	struct snapshot_node *root; /* NULL before the first snapshot, and after a failure */
	struct path_listing tracked;
	uint64_t index_signature; /* 0 if the index has to be listed again */

	bool is_watched;            /* the watches cover the whole tree, so no change is missed */
	size_t added_watches;       /* since the last full scan */
	int64_t unwatched_until_ms; /* after running out of watches, when to try again */

	uint64_t store_bytes;   /* an estimate from above */
	uint64_t trimmed_bytes; /* what the last trim has left */
};

/* Call it on the loop. */
void snapshot_scanner_free(struct snapshot_scanner *scanner);
/* Take a snapshot of scanner->repo.top. The caller frees *tree. */
int snapshot_scanner_take(struct snapshot_scanner *scanner, const struct snapshot_changes *changes,
                          char **tree, struct error *err);
/* Whether the store has grown enough since the last trim. It does not block. */
bool snapshot_scanner_wants_trim(const struct snapshot_scanner *scanner);
/* Keep only these trees, of which the last must be the latest snapshot. */
int snapshot_scanner_trim(struct snapshot_scanner *scanner, const struct strv *trees,
                          struct error *err);
