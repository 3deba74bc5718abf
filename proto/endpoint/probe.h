/* probe.h: ask a daemon for a sign of life, in a way that every build answers. */
#pragma once
#include "proto/endpoint/root.h"

/* Returns a socket that becomes readable once the daemon's loop has turned, or a negative errno:
 * -EAGAIN if it listens, but has left too many connections waiting. */
int probe_start(struct root *root, enum daemon daemon);

/* Probe all that run, and wait. Returns a bit (1 << daemon) for each that was silent. */
unsigned probe_find_silent(struct root *root, int patience_ms);
