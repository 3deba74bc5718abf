#include "padi/git/snapshot_node.h"

#define CHILD_SIZE sizeof(struct snapshot_node *)

struct snapshot_node *snapshot_node_new(const char *name)
{
	size_t size = strlen(name) + 1;
	struct snapshot_node *node = xcalloc(1, sizeof *node + size);

	node->is_marked = node->is_stale = true;
	memcpy(node->name, name, size);
	return node;
}

void snapshot_node_free(struct snapshot_node *node)
{
	if (node)
		snapshot_node_set_mode(node, MODE_ABSENT);
	free(node);
}

static struct snapshot_node *find_or_add_child(struct snapshot_node *folder, const char *name)
{
	size_t low = 0, high = folder->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = strcmp(folder->children[middle]->name, name);

		if (order == 0)
			return folder->children[middle];
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	folder->children = xrealloc(folder->children, (folder->count + 1) * CHILD_SIZE);
	memmove(folder->children + low + 1, folder->children + low,
	        (folder->count++ - low) * CHILD_SIZE);
	return folder->children[low] = snapshot_node_new(name);
}

void snapshot_node_mark(struct snapshot_node *root, const char *path)
{
	AUTO(freep) char *names = xstrdup(path);
	struct snapshot_node *node = root;
	char *rest = names;

	for (const char *name; node->mode == MODE_FOLDER && (name = strtok_r(NULL, "/", &rest));) {
		node->is_marked = true;
		node = find_or_add_child(node, name);
	}
	node->is_marked = node->is_stale = true;
}

void snapshot_node_set_children(struct snapshot_node *folder, const struct strv *sorted_names)
{
	struct snapshot_node **children = xcalloc(sorted_names->count + 1, CHILD_SIZE);
	size_t old = 0;

	for (size_t i = 0; i < sorted_names->count; i++) {
		const char *name = sorted_names->items[i];

		while (old < folder->count && strcmp(folder->children[old]->name, name) < 0)
			snapshot_node_free(folder->children[old++]);
		bool is_known = old < folder->count && streq(folder->children[old]->name, name);
		children[i] = is_known ? folder->children[old++] : snapshot_node_new(name);
	}
	while (old < folder->count)
		snapshot_node_free(folder->children[old++]);
	free(folder->children);
	folder->children = children;
	folder->count = sorted_names->count;
}

void snapshot_node_set_mode(struct snapshot_node *node, enum file_mode mode)
{
	node->mode = mode;
	node->signature = 0;
	if (mode == MODE_FOLDER)
		return;
	for (size_t i = 0; i < node->count; i++)
		snapshot_node_free(node->children[i]);
	free(node->children);
	node->children = NULL;
	node->count = 0;
}

void snapshot_node_set_opaque(struct snapshot_node *node, uint64_t fingerprint)
{
	snapshot_node_set_mode(node, MODE_OPAQUE);
	node->signature = fingerprint;
	/* The first byte is there because no id may be all zeros. */
	node->id = (git_oid){ { 1 } };
	memcpy(node->id.id + 1, &fingerprint, sizeof fingerprint);
}

static void drop_absent_children(struct snapshot_node *folder)
{
	size_t kept = 0;

	for (size_t i = 0; i < folder->count; i++)
		if (folder->children[i]->mode == MODE_ABSENT)
			snapshot_node_free(folder->children[i]);
		else
			folder->children[kept++] = folder->children[i];
	folder->count = kept;
}

static void builder_freep(git_treebuilder **builder)
{
	git_treebuilder_free(*builder);
}

int snapshot_node_write(struct snapshot_node *folder, struct snapshot_store *store,
                        struct error *err)
{
	AUTO(builder_freep) git_treebuilder *builder = NULL;

	if (!folder->is_marked)
		return 0;
	if (git_treebuilder_new(&builder, store->repo, NULL) < 0)
		abort();
	drop_absent_children(folder);
	folder->is_marked = folder->is_stale = false;
	for (size_t i = 0; i < folder->count; i++) {
		struct snapshot_node *child = folder->children[i];

		if (child->mode != MODE_FOLDER) {
			child->is_stale = false;
			child->is_marked = child->is_linked;
		} else if (snapshot_node_write(child, store, err) < 0) {
			return -1;
		}
		folder->is_marked |= child->is_marked;
		/* This leaves out the names that git refuses to track or patch, such as ".GIT". */
		if (!git_oid_is_zero(&child->id))
			git_treebuilder_insert(NULL, builder, child->name, &child->id,
			                       (git_filemode_t)child->mode);
	}
	/* As in git, a tree has no empty folders, though the top may be one. */
	if (!git_treebuilder_entrycount(builder) && *folder->name) {
		folder->id = (git_oid){ 0 };
		return 0;
	}
	return snapshot_store_write_tree(store, builder, &folder->id, err);
}
