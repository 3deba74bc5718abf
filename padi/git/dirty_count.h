/* dirty_count.h: keep the number of lines that `git status` prints for a checkout up to date.
 *
 * A full scan lists the index, renews the watches on the whole tree and runs `git status`. It is
 * needed at first, and whenever HEAD, the index or an ignore rule may have changed. After a plain
 * edit, a partial scan asks git only about the changed paths and replaces their lines. */
#pragma once
#include "padi/git/inotify_set.h"
#include "padi/git/tracked_folders.h"

/* The tag of the watch on index.lock. Its events are not changes to the checkout. */
enum { DIRTY_COUNT_INDEX_LOCK = 1 << 8 };

/* What has changed since the last scan. Zero-initialised is nothing. */
struct dirty_changes {
	bool needs_full_scan; /* the two lists are then empty */
	struct strv paths, new_folders;
};

/* Record an event from a dirty_count's watches. Returns whether it calls for a scan. */
bool dirty_count_add_change(struct dirty_changes *changes, const struct file_change *change);
void dirty_count_clear_changes(struct dirty_changes *changes);

/* The lines of a `git status`. Zero-initialised is unknown. */
struct dirty_lines {
	bool allows_partial_scan;
	size_t staged;        /* the number of lines that no edit can take away */
	struct strv unstaged; /* the paths of the others */
};

/* Set watches, which it then owns, and leave the rest zero. */
struct dirty_count {
	struct inotify_set *watches;
	bool is_watched;            /* the watches cover the whole tree, so no change is missed */
	int64_t unwatched_until_ms; /* after running out of watches, when to try again */
	struct tracked_folders tracked;
	struct dirty_lines lines;
};

/* Call it on the loop. */
void dirty_count_free(struct dirty_count *counter);
/* Blocks. Returns the count, or -1 if it is unknown. */
int64_t dirty_count_scan(struct dirty_count *counter, const struct repo_layout *repo,
                         const struct dirty_changes *changes);
