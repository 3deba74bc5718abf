/* fdstore.h: a fourth copy of each terminal's descriptors, in systemd's file descriptor store. It
 * is what lets all three daemons be killed together. Without systemd, all this does
 * nothing.
 */
#pragma once
#include "kaval/keeper/held.h"

/* Hold the terminals that the store has passed back. */
void fdstore_recover(void);
/* Harmless if it is there already. */
void fdstore_deposit(struct held *h);
void fdstore_withdraw(const struct held *h);

/* Call it whenever the worker has told us of all that it holds. */
void fdstore_seal(void);
/* Whether we began with every terminal that a worker can hold, so that none has the only copy. */
bool fdstore_is_whole(void);
/* Another keeper has run since the store was filled. */
void fdstore_distrust(void);
