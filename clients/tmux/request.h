/* request.h: one tmux command, parsed, and the functions that carry each out. */
#pragma once
#include "clients/tmux/options.h"
#include "clients/tmux/server.h"

struct tmux_request {
	const char *command;    /* its full name */
	const char *flags[128]; /* by letter: the last value, "" for a switch, NULL if not given */
	struct strv variables;  /* every value of -e */
	struct strv words;      /* what follows the flags */
	struct tmux_server *server;
	struct node *target; /* what -t names, at the level that the command acts on */
};

/* Print the format of -F, or else that one, expanded for the node's active pane, as a line. */
int request_print(const struct tmux_request *r, const char *usual_format, struct node *n,
                  struct error *err);
/* The value of a flag that is itself a format. *out is NULL if it was not given; the caller frees.
 */
int request_expand(const struct tmux_request *r, char flag, char **out, struct error *err);
/* Read a width or a height, which may be a percentage of whole. *out stays if it was not given. */
int request_size(const struct tmux_request *r, char flag, int64_t whole, int64_t *out,
                 struct error *err);
/* The option that the first word names. Fails with NULL. */
const struct tmux_option *request_option(const struct tmux_request *r, struct error *err);
/* The node whose own value of that option is meant, by the flags -g and -p. */
struct node *request_option_holder(const struct tmux_request *r, const struct tmux_option *option);
/* Fails unless there is a terminal to attach from. */
int request_check_tty(struct error *err);

typedef int tmux_handler(struct tmux_request *r, struct error *err);
/* spawn.c */
tmux_handler tmux_new_session, tmux_new_window, tmux_split_window, tmux_respawn_pane;
/* query.c */
tmux_handler tmux_has_session, tmux_list_sessions, tmux_list_windows, tmux_list_panes,
        tmux_display_message, tmux_show_options;
/* change.c */
tmux_handler tmux_select_pane, tmux_select_layout, tmux_resize_pane, tmux_set_option, tmux_kill;
/* Each in a file of its name. */
tmux_handler tmux_attach_session, tmux_capture_pane, tmux_send_keys;
