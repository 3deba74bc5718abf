/* The order of terminals in a listing. */
#include "clients/cli/overview.h"

struct tree_node {
	const struct overview *terminal;
	struct tree_node *parent, *first_child, *next;
	bool is_placed;
};

size_t overview_position(struct overview *const *terminals, size_t count, const char *id)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (strcmp(terminals[middle]->id, id) < 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Terminals outside any repository come last. */
static int compare_repositories(const struct overview *a, const struct overview *b)
{
	int order = !*a->repository - !*b->repository;

	order = order ? order : strcmp(a->repository, b->repository);
	return order ? order : strcmp(a->repository_path, b->repository_path);
}

static int compare_nodes(const void *left, const void *right)
{
	const struct overview *a = (*(struct tree_node *const *)left)->terminal;
	const struct overview *b = (*(struct tree_node *const *)right)->terminal;
	int order = compare_repositories(a, b);

	order = order ? order : (a->created_at > b->created_at) - (a->created_at < b->created_at);
	return order ? order : strcmp(a->id, b->id);
}

/* Append the rows of root and its descendants, and return the end. */
static struct overview_row *add_tree(struct tree_node *root, struct overview_row *row)
{
	unsigned depth = 0;

	for (struct tree_node *n = root;; row++) {
		*row = (struct overview_row){ n->terminal, depth, .is_last = !n->next };
		n->is_placed = true;
		if (n->first_child) {
			n = n->first_child;
			depth++;
			continue;
		}
		for (; n != root && !n->next; depth--)
			n = n->parent;
		if (n == root)
			return row + 1;
		n = n->next;
	}
}

void overview_arrange(struct overview *const *terminals, size_t count, struct overview_row *rows)
{
	AUTO(freep) struct tree_node *nodes = xcalloc(count + 1, sizeof *nodes);
	AUTO(freep) struct tree_node **order = xcalloc(count + 1, sizeof(struct tree_node *));
	const struct overview *previous = NULL;

	for (size_t i = 0; i < count; i++) {
		size_t at = overview_position(terminals, count, terminals[i]->parent_id);

		nodes[i].terminal = terminals[i];
		if (at < count && *terminals[at]->id &&
		    streq(terminals[at]->id, terminals[i]->parent_id))
			nodes[i].parent = &nodes[at];
		order[i] = &nodes[i];
	}
	qsort(order, count, sizeof(struct tree_node *), compare_nodes);
	for (size_t i = count; i--;) {
		if (!order[i]->parent)
			continue;
		order[i]->next = order[i]->parent->first_child;
		order[i]->parent->first_child = order[i];
	}
	for (size_t i = 0; i < count; i++) {
		struct overview_row *first = rows;

		if (order[i]->parent)
			continue;
		rows = add_tree(order[i], rows);
		first->starts_group = !previous || compare_repositories(previous, first->terminal);
		previous = first->terminal;
	}
	/* Only a faulty host can have parents that form a cycle. */
	for (size_t i = 0; i < count; i++)
		if (!order[i]->is_placed)
			*rows++ = (struct overview_row){ .terminal = order[i]->terminal };
}
