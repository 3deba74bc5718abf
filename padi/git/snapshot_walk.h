/* snapshot_walk.h: the first step of a snapshot, which compares the marked nodes with the disk. It
 * lists and watches folders and applies the ignore rules, but reads no file. It blocks. */
#pragma once
#include <stdatomic.h>

#include "padi/git/inotify_set.h"
#include "padi/git/path_listing.h"
#include "padi/git/snapshot_node.h"

/* Zero-initialised is empty. */
struct walked_files {
	struct walked_file {
		struct snapshot_node *node;
		char *path;
		struct stat st;
		bool is_racy; /* when st was read */
	} * items;
	size_t count;
};
void walked_files_free(struct walked_files *files);

struct snapshot_walk {
	/* Given, and borrowed. */
	struct safe_view *view; /* of the top of the checkout */
	const struct path_listing *tracked;
	const struct strv *own_folders;
	struct inotify_set *watches; /* NULL to watch nothing */
	const atomic_bool *is_cancelled;

	/* Results, which start as zero. */
	struct walked_files unread; /* files whose nodes are out of date; the caller frees */
	size_t watched_folders;
	bool misses_events; /* something can change with no event, so the next walk must be full */

	/* Private. */
	struct walked_files untracked; /* they wait for git to say whether they are ignored */
	size_t untracked_count, nested_count;
	dev_t device;
	bool found_new_link;
};

/* If root is stale, the whole checkout is walked. Fails with ERR_TOO_LARGE if there are too many
 * untracked files. After a failure the nodes are only fit to be freed. */
int snapshot_walk_run(struct snapshot_walk *walk, struct snapshot_node *root, struct error *err);
