/* spawn.h: start a terminal's root process. */
#pragma once
#include "proto/keeper/packet.h"

/* Serve a KEEPER_SPAWN: on success the terminal is held, and takes its descriptors from fds. A
 * failure goes to the report pipe. */
void spawn_terminal(const char *id, int fds[static KEEPER_SPAWN_FDS]);
