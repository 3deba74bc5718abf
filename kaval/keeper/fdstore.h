/* fdstore.h: a fourth copy of each terminal's descriptors, in systemd's file descriptor store, so
 * that terminals survive when all three daemons are killed together. Without systemd, these
 * functions do nothing. */
#pragma once
#include "kaval/keeper/terminals.h"

/* Add the terminals that systemd has passed back to the keeper's list. */
void fdstore_recover(void);
/* Does nothing if the terminal is in the store already. */
void fdstore_add(struct keeper_terminal *t);
void fdstore_remove(const struct keeper_terminal *t);

/* Store every terminal, and mark the store as complete. Call it after each refill by the worker. */
void fdstore_mark_complete(void);
/* Whether the store was marked complete when this keeper started, and all of it was recovered. Then
 * no other daemon holds the only copy of a terminal. */
bool fdstore_was_complete(void);
/* Remove that mark, for example because another keeper has run since the store was filled. */
void fdstore_mark_incomplete(void);
