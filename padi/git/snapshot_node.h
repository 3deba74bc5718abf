/* snapshot_node.h: a recorder's latest snapshot in memory, as a tree of files and folders.
 *
 * A snapshot marks the paths that may have changed, brings the marked nodes up to date, and then
 * writes the marked folders. Unmarked folders keep their ids, and cost nothing. */
#pragma once
#include "padi/git/snapshot_store.h"
#include "padi/git/worktree_file.h"

struct snapshot_node {
	struct snapshot_node **children; /* of a folder; sorted by name */
	size_t count;
	uint64_t signature; /* of the file when it was read, or 0 */
	git_oid id;
	enum file_mode mode;
	bool is_marked; /* it, or something below it, has to be looked at */
	bool is_stale;  /* read or list it again, whatever its signature */
	bool is_racy;   /* an equal signature does not prove that it is unchanged */
	/* It has another hard link, through which it can change with no event. It stays marked. */
	bool is_linked;
	char name[];
};

/* The node is absent, marked and stale. */
struct snapshot_node *snapshot_node_new(const char *name);
/* Harmless on NULL. */
void snapshot_node_free(struct snapshot_node *node);

/* Make the node at path stale, or the first on the way there that is not a known folder. */
void snapshot_node_mark(struct snapshot_node *root, const char *path);
/* Give a folder exactly these children. Those that it has already keep their state. */
void snapshot_node_set_children(struct snapshot_node *folder, const struct strv *sorted_names);
/* A node that is no longer a folder loses its children. */
void snapshot_node_set_mode(struct snapshot_node *node, enum file_mode mode);
void snapshot_node_set_opaque(struct snapshot_node *node, uint64_t fingerprint);

/* Write the marked folders, drop the absent nodes and clear the marks. It blocks. */
int snapshot_node_write(struct snapshot_node *folder, struct snapshot_store *store,
                        struct error *err);
