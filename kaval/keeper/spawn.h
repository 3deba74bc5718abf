/* spawn.h: start a terminal's root process. The child waits on a socket, its *gate*, until the
 * other daemons have its descriptors. So no program runs in a terminal that a kill could lose. */
#pragma once
#include "kaval/keeper/terminals.h"

/* Handle a KEEPER_SPAWN. On success the terminal is added to the list, and takes its descriptors
 * from fds. A failure is written to the report pipe. */
void spawn_terminal(const char *id, int fds[static KEEPER_SPAWN_FDS]);
/* Put the terminal into systemd's store, and let its child exec if it is still waiting. */
void spawn_open_gate(struct keeper_terminal *t);
