/* stopwatch.h: a clock fine enough for the benchmarks. */
#pragma once
#include <time.h>

static inline double seconds_on(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static inline double seconds_now(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}
