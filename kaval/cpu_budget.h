/* cpu_budget.h: limit the share of the worker's time that goes to steps that cannot be interrupted:
 * saving, loading, reflowing or painting a screen.
 *
 * A step's CPU time is charged afterwards to two token buckets, in microseconds: its terminal's and
 * the worker's. Each allows a short burst, and then a third of the time. */
#pragma once
#include "proto/lib/rate.h"

/* The CPU time of this thread. Reading it is a system call. */
int64_t cpu_budget_clock_us(void);
void cpu_budget_charge(struct token_bucket *terminal, int64_t cpu_us);
/* How long the terminal must wait before its next step; 0 if it need not. */
int64_t cpu_budget_delay_ms(const struct token_bucket *terminal);
/* Whether all terminals together have used up the worker's budget. */
bool cpu_budget_worker_is_over(void);
