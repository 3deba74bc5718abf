#include "kaval/pace.h"

#include "proto/lib/clock.h"

enum { TIME_PER_CPU_TIME = 3, BURST_US = 12000 };

static struct pace worker;

int64_t pace_cpu_us(void)
{
	return clock_read_us(CLOCK_THREAD_CPUTIME_ID);
}

/* The step itself took the first part of the time. */
static void charge(struct pace *pace, int64_t cpu_us)
{
	int64_t began_us = clock_read_us(CLOCK_MONOTONIC) - cpu_us;

	pace->paid_off_us = MAX(pace->paid_off_us, began_us) + cpu_us * TIME_PER_CPU_TIME;
}

void pace_charge(struct pace *terminal, int64_t cpu_us)
{
	enum { OWED_MAX_US = 10 * 1000 * 1000 }; /* as a CPU clock can jump */

	charge(terminal, MIN(cpu_us, OWED_MAX_US / TIME_PER_CPU_TIME));
	/* Steps that wait their turn are run even if the worker is busy, so its debt has a cap. */
	charge(&worker, cpu_us);
	worker.paid_off_us = MIN(worker.paid_off_us, clock_read_us(CLOCK_MONOTONIC) + 2 * BURST_US);
}

int64_t pace_rest_ms(const struct pace *terminal)
{
	int64_t rest_us = terminal->paid_off_us - BURST_US - clock_read_us(CLOCK_MONOTONIC);

	return rest_us > 0 ? (rest_us + 999) / 1000 : 0;
}

bool pace_worker_is_busy(void)
{
	return pace_rest_ms(&worker) > 0;
}
