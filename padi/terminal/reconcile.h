/* reconcile.h: keep the records true to what kaval holds.
 * Absence proves nothing: a terminal that kaval does not list is parked only when its process is
 * known to be gone, and nothing here deletes a record. */
#pragma once
#include "padi/terminal/terminal.h"

/* A record from the database, which it moves. */
void reconcile_stored(struct record *r);
/* Once they are all in: park those of an earlier boot. */
void reconcile_boot(void);
/* After that, in case they came in only after kaval's list. */
void reconcile_loaded(void);

/* As in struct kaval_events. */
void reconcile_listing(void);
void reconcile_terminal(value *state, int *fd);
void reconcile_listed(void);
