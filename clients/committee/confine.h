/* confine.h: sandboxes this process for good, so that it can do little but network requests. */
#pragma once
#include "proto/lib/error.h"

/* seccomp forbids unix sockets, running programs, signals, terminals and writing to files. Landlock
 * forbids reading files, except libraries, certificates and those for name resolution. Returns 1,
 * or 0 if the kernel has no Landlock, or -1. No other thread may have been started. */
int confine(struct error *err);
