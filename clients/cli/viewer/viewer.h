/* viewer/viewer.h: show a terminal in the user's window, for `attach` and `run`. */
#pragma once
#include "clients/common/command.h"
#include "proto/lib/id.h"

struct view {
	char id[ID_SIZE];
	char escape; /* 0 for none */
	bool read_only;
	bool exclusive;         /* fail with kind "attached" if it has another viewer */
	bool from_start;        /* it was made for this window: show its bytes, with no repaint */
	bool holds_last_screen; /* wait for a key where its end would not stay readable */
};

struct viewer;

/* Takes over the terminal on stdin and stdout. NULL on failure. */
struct viewer *viewer_open(struct invocation *in, struct error *err);
/* Leaves it as it was found. */
void viewer_close(struct viewer *v);

/* Add to the arguments of lifecycle_create what makes the new terminal just like the window. */
void viewer_describe(struct viewer *v, struct pack *args);

/* Returns the exit status, or -1. */
int viewer_show(struct viewer *v, const struct view *view, struct error *err);
