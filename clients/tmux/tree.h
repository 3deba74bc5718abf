/* tree.h: a tmux server in memory. Its children are sessions, theirs are windows, and theirs are
 * panes. Each pane is a kolu terminal; the other nodes only name and group them. */
#pragma once
#include "proto/lib/id.h"
#include "proto/wire/message.h"

/* The values are stored. */
enum level { LEVEL_SERVER, LEVEL_SESSION, LEVEL_WINDOW, LEVEL_PANE, LEVELS };

struct node {
	enum level level;
	struct node *parent, *first_child, *next;
	int64_t id;          /* the number in $0, @0 or %0 */
	int64_t selected;    /* the greatest among siblings is the active one; 0 if it never was */
	char *name;          /* of a pane, its title. Only a session is sure to have one */
	struct strv options; /* NAME=VALUE */

	int64_t next_ids[LEVELS];    /* of a server */
	int64_t created, cols, rows; /* of a session: epoch seconds, and the size of new panes */
	int64_t index;               /* of a window */

	/* Of a pane. */
	char terminal[ID_SIZE];
	char *directory;       /* where it was started */
	bool has_command;      /* false if it runs the default shell */
	struct message record; /* its terminal's Record; not stored */
};

#define CHILDREN_FOREACH(child, of)                                                                \
	for (struct node * (child) = (of)->first_child; (child); (child) = (child)->next)

/* Add a child with the next id. It goes after that sibling, or first if that is NULL. */
struct node *node_add(struct node *parent, struct node *after);
/* The same without an id, for a node that is being loaded. */
struct node *node_insert(struct node *parent, struct node *after);
/* Free a node with its descendants, and take it from its parent, if it has one. */
void node_remove(struct node *n);
void node_set_name(struct node *n, const char *name);

struct node *node_last_child(const struct node *n);
/* The node after n in a walk of root's descendants, parents first. Start with n as root. */
struct node *node_walk(const struct node *root, const struct node *n);
/* The ancestor, the node itself or the active descendant at that level. NULL if there is none, or
 * if n is NULL. */
struct node *node_at_level(struct node *n, enum level level);
void node_select(struct node *n);
bool node_is_active(struct node *n);
/* A window's index, or a pane's position in its window. */
int64_t node_index(const struct node *n);
int64_t node_count_children(const struct node *n);
/* A window with no name is called after its active pane's program. The caller frees. */
char *node_window_name(struct node *window);
bool node_is_dead(const struct node *pane);
