/* viewer.h: show a terminal in the user's window, for `attach` and `run`.
 *
 * The viewer connects to kaval and runs a stream (stream.h) between it and the window (window.h).
 * When the stream breaks, it reconnects with back-off. Between tries it asks padi about the
 * terminal, which also restarts missing daemons. It ends when the user detaches, the terminal
 * exits, is parked or is removed, or reconnecting cannot succeed. */
#pragma once
#include "clients/common/command.h"
#include "proto/lib/id.h"

struct view {
	char id[ID_SIZE];
	char escape; /* 0 for none */
	bool read_only;
	bool exclusive;      /* fail with ERR_ATTACHED if it has another viewer */
	bool from_start;     /* made for this window: show its bytes, with no repaint */
	bool pauses_at_exit; /* at its end, wait for a key if the screen would vanish */
};

struct viewer;

/* Takes over the terminal on stdin and stdout. NULL on failure. */
struct viewer *viewer_open(struct invocation *in, struct error *err);
/* Restores the terminal to the state in which it was found. */
void viewer_close(struct viewer *v);

/* Add the window's size, cursor row, colours and tty settings to lifecycle_create's arguments. */
void viewer_describe(struct viewer *v, struct pack *args);

/* Returns the exit status, or -1. */
int viewer_show(struct viewer *v, const struct view *view, struct error *err);
