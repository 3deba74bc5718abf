/* kill.h: hang up on a terminal's processes, kill those that stay, and remove its record once kaval
 * has seen the exit. */
#pragma once
#include "padi/fleet.h"

/* err is NULL on success. It never runs from inside kill_terminal. */
typedef void kill_done(void *context, const char *id, int32_t pid, const struct error *err);

void kill_terminal(const struct member *m, kill_done *done, void *context);
