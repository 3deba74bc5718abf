/* reconcile.h: keep the table of terminals in step with the database and kaval. A terminal that
 * kaval does not list is parked only once its process is surely gone. No record is deleted. */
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
