/* pane.h: start, name and end the kolu terminal behind a pane. */
#pragma once
#include "clients/tmux/server.h"

/* The caller is what the pane inherits. One word is a command for the default shell, several are a
 * program and its arguments, and none start that shell. A pane that had a terminal keeps its name
 * and size. The tree is saved. */
int pane_start(struct tmux_server *s, struct node *pane, const struct caller *caller,
               const struct strv *words, struct error *err);
/* Name the terminal after its leader and the pane's title. */
int pane_rename(struct tmux_server *s, struct node *pane, struct error *err);
/* Kill the terminals of all the panes at or below a node. The next command prunes the tree. */
int pane_kill_all(struct tmux_server *s, const struct node *top, struct error *err);
