/* pace.h: limit the share of the worker's time that goes to steps which cannot be cut short.
 *
 * Saving, loading, reflowing or painting a screen is one step, and at the largest size a long one.
 * Its CPU time is charged afterwards, to its terminal and to the worker as a whole. Each account is
 * a token bucket: it allows a short burst, and then a third of the time. */
#pragma once
#include "proto/lib/base.h"

/* Zero-initialised is an account with nothing owing. */
struct pace {
	int64_t paid_off_us; /* by the monotonic clock */
};

/* The CPU time of this thread. Reading it is a system call. */
int64_t pace_cpu_us(void);
void pace_charge(struct pace *terminal, int64_t cpu_us);
/* How long the terminal must rest before its next step; 0 if it need not. */
int64_t pace_rest_ms(const struct pace *terminal);
/* Whether all terminals together have had their share. */
bool pace_worker_is_busy(void);
