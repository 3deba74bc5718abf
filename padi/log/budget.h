/* budget.h: keep the logs within their space, by dropping the oldest segments.
 *
 * The segments that hold a terminal's last STORE_HISTORY_LINES go only when nothing else is left,
 * so that a flood in one terminal does not leave another to wake without history. */
#pragma once
#include <errno.h>

#include "padi/log/log.h"

struct log_budget {
	int64_t per_terminal, total;
	/* It may not be what the user means, so it lowers no earlier budget, and shrinks no log. */
	bool is_tentative;
};

/* Failures of budget_make_room. */
enum {
	LOG_IN_RESERVE = -ENOBUFS, /* the file system is nearly full (proto/lib/disk_space.h) */
	LOG_TOO_LARGE = -EMSGSIZE, /* the bytes would not fit even into an empty log */
};

/* The size at which a segment is full. */
uint64_t budget_segment_max(const struct log_budget *budget);
/* Make room for that many more bytes in a log. It runs on the writer's thread, and fails with a
 * negative errno. */
int budget_make_room(const struct log_budget *asked, struct log *log, size_t bytes);
