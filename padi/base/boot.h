/* boot.h: the machine's current boot: its id, and the age of its processes. */
#pragma once
#include "proto/lib/process.h"

/* The kernel's boot id, or "" if it cannot be read. Call this on the loop only. */
const char *boot_id(void);
/* How long ago a process of this boot started. Setting the date does not change it. */
int64_t boot_age_ms(struct process process);
