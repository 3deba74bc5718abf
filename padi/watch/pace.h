/* watch/pace.h: a rate limit that allows a burst: after `burst` in a row, one every gap_ms. */
#pragma once
#include "proto/base/base.h"

/* Zero-initialised has its whole burst. */
struct pace {
	int64_t paid_ms; /* when all that it has let through would have gone, one a gap */
};

/* The earliest time for the next. */
static inline int64_t pace_due_ms(const struct pace *p, int64_t gap_ms, int64_t burst)
{
	return p->paid_ms - (burst - 1) * gap_ms;
}

static inline void pace_spend(struct pace *p, int64_t gap_ms, int64_t now_ms)
{
	p->paid_ms = MAX(p->paid_ms, now_ms) + gap_ms;
}
