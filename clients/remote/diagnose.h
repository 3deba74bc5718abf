/* diagnose.h: from what ssh said as it failed, to the cause and its mend. */
#pragma once
#include "proto/lib/error.h"

/* The kinds are "host-unknown", "host-down", "host-key" (not known yet), "host-key-changed",
 * "host-login" and "host-unfit". said may hold the host's own words; status is ssh's, or -1 if it
 * had to be ended. Returns -1. */
int diagnose(const char *host, struct bytes said, int status, struct error *err);
