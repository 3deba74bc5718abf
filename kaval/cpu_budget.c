#include "kaval/cpu_budget.h"

#include "proto/lib/clock.h"

enum { TIME_PER_CPU_TIME = 3, BURST_US = 12000, COST_MAX_US = 10 * 1000 * 1000 };

static struct token_bucket worker;

int64_t cpu_budget_clock_us(void)
{
	return clock_read_us(CLOCK_THREAD_CPUTIME_ID);
}

void cpu_budget_charge(struct token_bucket *terminal, int64_t cpu_us)
{
	int64_t now_us = clock_read_us(CLOCK_MONOTONIC);
	int64_t capped_us = MIN(cpu_us, COST_MAX_US / TIME_PER_CPU_TIME); /* a CPU clock can jump */

	/* The cost counts from when the step began. */
	token_bucket_spend(terminal, now_us - capped_us, capped_us * TIME_PER_CPU_TIME);
	token_bucket_spend(&worker, now_us - cpu_us, cpu_us * TIME_PER_CPU_TIME);
	/* Queued steps run even while the worker is over its budget, so its debt needs a cap. */
	worker.full_at = MIN(worker.full_at, now_us + 2 * BURST_US);
}

int64_t cpu_budget_delay_ms(const struct token_bucket *terminal)
{
	int64_t delay_us =
	        token_bucket_ready_at(terminal, BURST_US) - clock_read_us(CLOCK_MONOTONIC);

	return delay_us > 0 ? (delay_us + 999) / 1000 : 0;
}

bool cpu_budget_worker_is_over(void)
{
	return cpu_budget_delay_ms(&worker) > 0;
}
