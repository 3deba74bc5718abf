/* duration.h: lengths of time as people write them. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/error.h"

/* Digits, and then ms (the default), s, m, h or d; at most INT32_MAX ms. what names the value in
 * the message. */
int duration_parse(const char *text, const char *what, int64_t min_ms, int64_t *ms_out,
                   struct error *err);
/* Append the duration in the largest unit that fits, rounded down: 0s, 42m, 3d. */
void duration_format(int64_t ms, struct buf *out);
