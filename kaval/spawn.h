/* spawn.h: make a PTY and a store, and have the keeper start a program on them.
 * The terminal arrives from the keeper like any other, but stays hidden until its exec is known to
 * have worked. */
#pragma once
#include "proto/verbs/server.h"

/* The pty_spawn verb. */
void spawn_request(struct call *call);
bool spawn_is_pending(const char *id);
/* The keeper may be able to take requests now. */
void spawn_retry(void);
