/* The commands that start a pane's program. */
#include <inttypes.h>
#include <time.h>

#include "clients/tmux/pane.h"
#include "clients/tmux/request.h"
#include "clients/tmux/target.h"

enum { DEFAULT_COLS = 80, DEFAULT_ROWS = 24 };

#define PANE_PATH "#{session_name}:#{window_index}.#{pane_index}"

/* This process's environment with the values of -e, in the directory of -c or else `usual`. */
static int read_caller(const struct tmux_request *r, const char *usual, struct caller *out,
                       struct error *err)
{
	AUTO(freep) char *directory = NULL;

	if (request_expand(r, 'c', &directory, err) < 0 ||
	    caller_here(directory && *directory ? directory : usual, out, err) < 0)
		return -1;
	for (size_t i = 0; i < r->variables.count; i++) {
		const char *assignment = r->variables.items[i];

		if (*assignment == '=' || !strchr(assignment, '='))
			return FAIL(err, ERR_USAGE, "-e takes NAME=VALUE");
		env_put(&out->env, assignment);
	}
	return 0;
}

static int start(struct tmux_request *r, struct node *pane, const char *usual_format,
                 struct error *err)
{
	AUTO(caller_free) struct caller caller = { 0 };

	if (read_caller(r, NULL, &caller, err) < 0)
		return -1;
	if (!r->flags['d'])
		node_select(pane);
	if (pane_start(r->server, pane, &caller, &r->words, err) < 0)
		return -1;
	return r->flags['P'] ? request_print(r, usual_format, pane, err) : 0;
}

static struct node *find_session(struct node *root, const char *name)
{
	CHILDREN_FOREACH(session, root)
		if (streq(session->name, name))
			return session;
	return NULL;
}

/* Sessions are kept in the order of their names, as they are listed. */
static struct node *add_session(struct node *root, const char *name)
{
	struct node *before = NULL;

	CHILDREN_FOREACH(session, root)
		if (strcmp(session->name, name) < 0)
			before = session;
	struct node *session = node_add(root, before);

	node_set_name(session, name);
	node_select(session);
	session->created = time(NULL);
	return session;
}

int tmux_new_session(struct tmux_request *r, struct error *err)
{
	struct node *root = r->server->root;
	AUTO(freep) char *name = NULL, *window_name = NULL;
	int64_t cols = DEFAULT_COLS, rows = DEFAULT_ROWS;

	if (request_expand(r, 's', &name, err) < 0 ||
	    request_expand(r, 'n', &window_name, err) < 0 ||
	    request_size(r, 'x', cols, &cols, err) < 0 ||
	    request_size(r, 'y', rows, &rows, err) < 0)
		return -1;
	if (name && !*name)
		return FAIL(err, ERR_USAGE, "invalid session: ");
	for (char *at = name; at && (at = strpbrk(at, ":."));)
		*at = '_'; /* they separate the parts of a target */
	if (name && find_session(root, name))
		return FAIL(err, ERR_USAGE, "duplicate session: %.200s", name);
	if (!r->flags['d'] && request_check_tty(err) < 0)
		return -1;
	for (int64_t *id = &root->next_ids[LEVEL_SESSION]; !name || find_session(root, name);) {
		*id += name != NULL;
		free(name);
		name = xasprintf("%" PRId64, *id);
	}
	struct node *session = add_session(root, name), *window = node_add(session, NULL);

	session->cols = cols;
	session->rows = rows;
	node_set_name(window, window_name);
	if (start(r, node_add(window, NULL), "#{session_name}:", err) < 0)
		return -1;
	r->target = window->first_child;
	return r->flags['d'] ? 0 : tmux_attach_session(r, err);
}

/* -t names a session, and may add an index for the window. *index_out is -1 if it does not. */
static struct node *find_place(const struct tmux_request *r, int64_t *index_out, struct error *err)
{
	struct node *root = r->server->root;
	AUTO(freep) char *target = xstrdup(r->flags['t'] ? r->flags['t'] : "");
	char *colon = strchr(target, ':'), *last = colon ? colon + 1 : target;

	*index_out = target_number(last);
	if (*index_out >= 0)
		*last = 0;
	struct node *session = target_find(root, target, LEVEL_SESSION, err);

	if (session && ((colon && *last) || *target == '@'))
		*index_out = target_find(root, target, LEVEL_WINDOW, err)->index;
	return session;
}

int tmux_new_window(struct tmux_request *r, struct error *err)
{
	AUTO(freep) char *name = NULL;
	struct node *before = NULL;
	int64_t wanted;

	r->target = find_place(r, &wanted, err);
	if (!r->target || request_expand(r, 'n', &name, err) < 0)
		return -1;
	int64_t index = MAX(wanted, 0);

	CHILDREN_FOREACH(other, r->target) {
		if (other->index == wanted)
			return FAIL(err, ERR_USAGE,
			            "create window failed: index %" PRId64 " in use", wanted);
		index += other->index == index;
		if (other->index < index)
			before = other;
	}
	struct node *window = node_add(r->target, before);

	window->index = index;
	node_set_name(window, name);
	if (!r->flags['d'])
		node_select(window);
	return start(r, node_add(window, NULL), PANE_PATH, err);
}

/* Each pane has a whole screen, so the direction and the size are only checked. */
int tmux_split_window(struct tmux_request *r, struct error *err)
{
	int64_t size;

	if (request_size(r, 'l', DEFAULT_COLS, &size, err) < 0)
		return -1;
	return start(r, node_add(r->target->parent, r->target), PANE_PATH, err);
}

int tmux_respawn_pane(struct tmux_request *r, struct error *err)
{
	AUTO(caller_free) struct caller caller = { 0 };
	struct node *pane = r->target, *window = pane->parent;

	if (!r->flags['k'] && !node_is_dead(pane))
		return FAIL(err, ERR_USAGE,
		            "respawn pane failed: pane %s:%" PRId64 ".%" PRId64 " still active",
		            window->parent->name, window->index, node_index(pane));
	if (!r->words.count && pane->has_command)
		return FAIL(
		        err, ERR_USAGE,
		        "respawn-pane needs the command again, as kolu's tmux stand-in saves none");
	if (read_caller(r, pane->directory, &caller, err) < 0 ||
	    pane_kill_all(r->server, pane, err) < 0)
		return -1;
	return pane_start(r->server, pane, &caller, &r->words, err);
}
