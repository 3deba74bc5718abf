/* viewer_hold.h: keep people's keys from a terminal while padi restarts the program in it.
 *
 * Held keys wait in their viewer and are not acknowledged, so a viewer that reconnects sends them
 * again. Scripts and the terminal's own replies are not held.
 *
 * A hold may be for a *respawn*: the terminal is about to end, and another will be spawned under
 * its id. Its viewers then see nothing more of the old one. They are disconnected when that ends,
 * and their next attach is answered once the new one exists.
 *
 * A hold lives in this worker's memory only. If nobody ends it in time, its keys are typed if the
 * same process group still has the terminal, and dropped if not. */
#pragma once
#include "kaval/viewer.h"

struct viewer_hold {
	TAILQ_ENTRY(viewer_hold) entry;
	char id[ID_SIZE];
	pid_t group;             /* in the foreground when it began */
	struct process outgoing; /* the root process that a respawn replaces; else pid 0 */
	struct call *attaches;   /* a call_list */
	struct timer expiry;
};

/* The caller starts the timer, whose context is the hold. */
struct viewer_hold *viewer_hold_new(const char *id, loop_fn *expired);
void viewer_hold_free(struct viewer_hold *h);
/* NULL if the terminal, or the one that the call names, has none. */
struct viewer_hold *viewer_hold_find(const char *id);
struct viewer_hold *viewer_hold_of_call(const struct call *call);
/* The running terminal of that id; NULL between the two of a respawn. */
struct terminal *viewer_hold_terminal(const char *id);

bool viewer_hold_is_on(const struct terminal *t);
/* Whether the terminal is the old one of a respawn, or either of the two. */
bool viewer_hold_is_outgoing(const struct terminal *t);
bool viewer_hold_is_respawning(const struct terminal *t);
/* Keep a view_attach that comes between the two terminals of a respawn. Returns whether it did. */
bool viewer_hold_defer_attach(struct call *call);
