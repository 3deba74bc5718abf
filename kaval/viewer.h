/* viewer.h: attached viewers.
 *
 * A viewer gets a repaint and then the program's own bytes, less the queries. It is only a cursor
 * into the ring, so a slow one holds nothing up: if it falls off, it gets a new repaint. One whose
 * size is not the terminal's gets clipped repaints instead. */
#pragma once
#include "kaval/terminal.h"

/* The view_ verbs. */
void viewer_attach(struct terminal *t, struct call *call);
void viewer_input(struct call *call);
void viewer_resize(struct call *call);
void viewer_facts(struct call *call);

void viewer_drained(struct client *client);
void viewer_left(struct client *client);

/* Send what each viewer can take now; if the terminal has ended, all the rest. */
void viewers_update(struct terminal *t);
/* There is no keeper. We can start no process, but they can. */
void viewers_warn_unguarded(const struct terminal *t);
/* Returns how many there were. */
unsigned viewers_detach(struct terminal *t);
