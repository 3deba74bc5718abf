/* rate.h: exponential back-off, and the token bucket that limits a rate. */
#pragma once
#include "proto/lib/base.h"

/* The pause that follows last_ms, which is 0 before the first failure. */
static inline int64_t backoff_next_ms(int64_t last_ms, int64_t first_ms, int64_t max_ms)
{
	return MIN(MAX(2 * last_ms, first_ms), max_ms);
}

/* The pause after that many failures in a row: 0, then first, doubling with each more. */
static inline int64_t backoff_after(int64_t failures, int64_t first, int64_t max)
{
	return failures <= 0 ? 0 : MIN(first << MIN(failures - 1, 30), max);
}

/* A token bucket, kept as the time at which it is full again. Each use moves that time on by its
 * cost, and the burst is how far ahead of the clock it may get. All times are in one unit, of the
 * owner's choice. Zero-initialised is full. */
struct token_bucket {
	int64_t full_at;
};

static inline void token_bucket_spend(struct token_bucket *b, int64_t now, int64_t cost)
{
	b->full_at = MAX(b->full_at, now) + cost;
}

/* The earliest time for the next use. */
static inline int64_t token_bucket_ready_at(const struct token_bucket *b, int64_t burst)
{
	return b->full_at - burst;
}
