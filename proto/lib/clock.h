/* clock.h: the time, in milliseconds. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static inline int64_t clock_read_us(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * INT64_C(1000000) + t.tv_nsec / 1000;
}

static inline int64_t clock_read_ms(clockid_t clock)
{
	return clock_read_us(clock) / 1000;
}

/* For durations. Comparable between processes, and unmoved when the date is set. */
static inline int64_t clock_now_ms(void)
{
	return clock_read_ms(CLOCK_MONOTONIC);
}

/* For a duration that must agree with another machine's: it includes time spent suspended. */
static inline int64_t clock_boot_ms(void)
{
	return clock_read_ms(CLOCK_BOOTTIME);
}

/* For timestamps. */
static inline int64_t clock_epoch_ms(void)
{
	return clock_read_ms(CLOCK_REALTIME);
}

/* Whether a timestamp is in the future, which means that the date has been set back since. */
static inline bool clock_is_ahead(int64_t epoch_ms)
{
	return epoch_ms > clock_epoch_ms() + 1000;
}

/* The time left, as poll() takes it. */
static inline int clock_left_ms(int64_t deadline_ms)
{
	int64_t left = deadline_ms - clock_now_ms();

	return left < 0 ? 0 : left > INT32_MAX ? INT32_MAX : (int)left;
}

/* A time limit that an environment variable can replace. Those named KOLU_TEST_* are for tests,
 * which shorten a limit so as not to wait for it, or lengthen it so as not to race against it. */
static inline int64_t clock_env_ms(const char *variable, int64_t default_ms)
{
	const char *text = getenv(variable);
	int64_t ms = text ? strtoll(text, NULL, 10) : 0;

	return ms > 0 && ms <= INT32_MAX ? ms : default_ms;
}
