/* keeper_restart.h: start a keeper when the last one has died.
 *
 * Shells descend from the keeper, so it must not inherit the worker's system call filter. A filter
 * belongs to a thread: this module has one of its own, which does nothing else and reads nothing
 * that a terminal has printed. */
#pragma once
#include "proto/endpoint/root.h"

/* Starts that thread. Call it before sandbox_enter. */
void keeper_restart_init(const struct root *root);
/* Remember the linked keeper's program, to restart it from. With pid 0, restart no keeper. */
void keeper_restart_track(pid_t pid);
bool keeper_restart_is_enabled(void);
/* Returns at once. The thread tries until there is a keeper, whoever has started it. */
void keeper_restart_request(void);
