/* grep_scan.h: search one terminal's text. It blocks, so it runs off the event loop. */
#pragma once
#include <stdatomic.h>

#include "proto/lib/error.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

struct grep_query {
	struct bytes pattern;
	bool ignore_case;
	size_t skip, wanted;      /* stop at skip + wanted matches */
	atomic_bool is_cancelled; /* set from the event loop, to stop the scan */
};

struct grep_match {
	size_t row;        /* where it starts, from 1, as `snapshot` counts */
	uint64_t top_line; /* the number of its logical line */
	char *text;        /* that line; if it is long, the part around the match */
};

struct grep_matches {
	struct grep_match *items;
	size_t count;
};
void grep_matches_free(struct grep_matches *m);

/* scratch is memory that one search leaves for the next. Fails with ERR_RUNAWAY_PATTERN, or
 * as screen_explain says. */
int grep_scan(const struct grep_query *query, const struct store_copy *copy, bool hides_blank_top,
              struct rendering *scratch, struct grep_matches *out, struct error *err);
