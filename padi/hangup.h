/* hangup.h: hang up on a terminal's processes, kill those that stay, and wait for the end to be
 * seen. */
#pragma once
#include "padi/fleet.h"

/* m is NULL if the terminal has been removed, and err is NULL on success. */
typedef void hangup_done(void *context, struct member *m, const struct error *err);

/* One that is being woken is ended once it has started. done never runs from inside this call. */
void hangup_terminal(struct member *m, enum hangup why, hangup_done *done, void *context);
