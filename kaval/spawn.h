/* spawn.h: make a PTY and a store, and have the keeper start a program on them.
 *
 * A request is retried until the link to the keeper takes it, and then waits on a report pipe,
 * which delivers a failure or closes at the exec. The terminal arrives from the keeper like any
 * other, but is announced only once the exec has worked. If the keeper dies first, the request
 * starts again. */
#pragma once
#include "proto/verbs/server.h"

/* The pty_spawn verb. */
void spawn_request(struct call *call);
bool spawn_is_pending(const char *id);
/* Try the requests that have not been sent to the keeper yet. */
void spawn_retry(void);
