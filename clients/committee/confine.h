/* confine.h: give up, for good, all but talking to servers. */
#pragma once
#include "proto/lib/error.h"

/* seccomp takes away unix sockets, programs, signals, terminals and writing to files. Landlock
 * takes away reading them, but for libraries, certificates and name resolution. Returns 1, or 0 if
 * the kernel has no Landlock, or -1. There must be no other thread yet. */
int confine(struct error *err);
