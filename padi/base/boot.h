/* base/boot.h: what holds for one boot of the machine, whichever padi asks. */
#pragma once
#include "proto/lib/process.h"

/* Empty if it cannot be read. On the loop only. */
const char *boot_id(void);
/* How long ago a process of this boot started. Setting the date does not change it. */
int64_t boot_age_ms(struct process process);
