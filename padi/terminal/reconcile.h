/* reconcile.h: keep the table true to what the database and kaval hold. A terminal that kaval does
 * not list is parked only when its process is known to be gone, and nothing here deletes a record.
 */
#pragma once
#include "padi/terminal/terminal.h"

/* Take in a record from the database. Moves *r. */
void reconcile_stored(struct record *r);
/* All the records are in. That may be long after kaval's list, if the database was unreadable. */
void reconcile_loaded(void);

/* The handlers of struct kaval_events. */
void reconcile_listing(void);
void reconcile_terminal(value *state, int *fd);
void reconcile_listed(void);
