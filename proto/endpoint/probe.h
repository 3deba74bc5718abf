/* probe.h: check that a daemon responds, with a request that every build answers. */
#pragma once
#include "proto/endpoint/root.h"

/* Returns a socket that becomes readable once the daemon's event loop has run, or a negative errno:
 * -EAGAIN if the daemon listens, but its backlog of connections is full. */
int probe_start(struct root *root, enum daemon daemon);

/* Probe all running daemons, and wait. Returns a bit (1 << daemon) for each that did not answer. */
unsigned probe_find_silent(struct root *root, int timeout_ms);
