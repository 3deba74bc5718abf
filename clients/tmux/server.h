/* server.h: the stand-in has no server process. Each command locks its leader's folder, loads the
 * tree from a file there, asks padi what has become of the panes, and saves what has changed.
 *
 * The leader is the terminal that the stand-in runs in. A terminal counts as a pane only while padi
 * says that it is a pane of that leader, so no other terminal can be reached. */
#pragma once
#include "clients/common/rpc.h"
#include "clients/tmux/tree.h"

struct tmux_server {
	const char *name; /* from -L or -S */
	struct endpoint endpoint;
	struct rpc_client padi;
	struct message leader; /* its Record */
	char leader_id[ID_SIZE];
	char *path;
	int lock_fd;       /* -1 unless it is locked */
	struct node *root; /* has no children if the server does not run */
};

/* *out is to be closed after a failure too. */
int tmux_server_open(const char *name, struct tmux_server *out, struct error *err);
int tmux_server_save(const struct tmux_server *s, struct error *err);
/* Let other commands run, before a step that may take long. The tree must not be saved after it. */
void tmux_server_unlock(struct tmux_server *s);
void tmux_server_close(struct tmux_server *s);
/* Get the pane's Record again. It is empty if the terminal is gone, or is no longer a pane. */
int tmux_server_read_pane(struct tmux_server *s, struct node *pane, struct error *err);
