/* survive_logout.h: find the terminals that a logout could end, and move them out of the login
 * session. */
#pragma once
#include "clients/common/command.h"

/* NULL if lingering is on, so that the user's manager outlives their last login. Otherwise the
 * command that turns it on, for the caller to free. */
char *logout_linger_remedy(void);

/* List in *names the running terminals that have a process outside the user's manager. With `move`,
 * first try to move those processes, and kaval, into kaval.service. Returns the number of terminals
 * moved, or -1. */
int logout_find_exposed(struct invocation *in, bool move, struct buf *names, struct error *err);
