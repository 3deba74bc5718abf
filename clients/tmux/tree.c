#include "clients/tmux/tree.h"

#include "proto/wire/value.h"

struct node *node_insert(struct node *parent, struct node *after)
{
	struct node *n = xcalloc(1, sizeof *n);
	struct node **link = after ? &after->next : &parent->first_child;

	*n = (struct node){ .level = parent->level + 1, .parent = parent, .next = *link };
	*link = n;
	return n;
}

struct node *node_add(struct node *parent, struct node *after)
{
	struct node *n = node_insert(parent, after);

	n->id = node_at_level(parent, LEVEL_SERVER)->next_ids[n->level]++;
	if (!after && !n->next)
		node_select(n);
	return n;
}

static struct node *active_child(const struct node *n)
{
	struct node *active = n->first_child;

	CHILDREN_FOREACH(child, n)
		if (child->selected > active->selected)
			active = child;
	return active;
}

/* As in tmux, the one that was active before takes over, or else a neighbour. */
static void unlink_node(struct node *n)
{
	struct node *parent = n->parent, *before = NULL;

	CHILDREN_FOREACH(child, parent)
		if (child->next == n)
			before = child;
	*(before ? &before->next : &parent->first_child) = n->next;
	if (!parent->first_child || active_child(parent)->selected)
		return;
	node_select(before ? before : n->level == LEVEL_PANE ? n->next : node_last_child(parent));
}

static void free_subtree(struct node *n)
{
	for (struct node *child = n->first_child, *next; child; child = next) {
		next = child->next;
		free_subtree(child);
	}
	free(n->name);
	free(n->directory);
	strv_free(&n->options);
	message_free(&n->record);
	free(n);
}

void node_remove(struct node *n)
{
	if (n->parent)
		unlink_node(n);
	free_subtree(n);
}

void node_set_name(struct node *n, const char *name)
{
	free(n->name);
	n->name = xstrdup(name);
}

struct node *node_last_child(const struct node *n)
{
	struct node *last = NULL;

	CHILDREN_FOREACH(child, n)
		last = child;
	return last;
}

struct node *node_walk(const struct node *root, const struct node *n)
{
	if (n->first_child)
		return n->first_child;
	while (n != root && !n->next)
		n = n->parent;
	return n == root ? NULL : n->next;
}

struct node *node_at_level(struct node *n, enum level level)
{
	while (n && n->level != level)
		n = n->level > level ? n->parent : active_child(n);
	return n;
}

void node_select(struct node *n)
{
	if (!n->selected || !node_is_active(n))
		n->selected = active_child(n->parent)->selected + 1;
}

bool node_is_active(struct node *n)
{
	return active_child(n->parent) == n;
}

int64_t node_index(const struct node *n)
{
	int64_t position = 0;

	for (const struct node *other = n->parent->first_child; other != n; other = other->next)
		position++;
	return n->level == LEVEL_WINDOW ? n->index : position;
}

int64_t node_count_children(const struct node *n)
{
	int64_t count = 0;

	CHILDREN_FOREACH(child, n)
		count++;
	return count;
}

char *node_window_name(struct node *window)
{
	const struct node *pane = node_at_level(window, LEVEL_PANE);
	char *name = window->name || !pane
	                     ? xstrdup(window->name)
	                     : value_strdup(value_get(pane->record.body, "foreground"), "name");

	return name ? name : xstrdup("");
}

bool node_is_dead(const struct node *pane)
{
	return value_is(pane->record.body, "state", "exited");
}
