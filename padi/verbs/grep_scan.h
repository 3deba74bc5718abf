/* verbs/grep_scan.h: the search of one terminal's text. It blocks, on whichever thread it is run.
 */
#pragma once
#include <stdatomic.h>

#include "proto/lib/error.h"
#include "proto/screen/render.h"
#include "proto/store/reader.h"

struct grep_query {
	struct bytes pattern;
	bool ignore_case;
	size_t skip, wanted;  /* stop at skip + wanted matches */
	atomic_bool given_up; /* nobody wants the answer any more */
};

struct grep_match {
	size_t row;        /* where it starts, from 1, as `snapshot` counts */
	uint64_t top_line; /* the number of its logical line */
	char *text;        /* that line, or of a long one the part around the match */
};

struct grep_matches {
	struct grep_match *items;
	size_t count;
};
void grep_matches_free(struct grep_matches *m);

/* scratch is memory that one search leaves for the next. Fails with the kind "runaway-pattern", or
 * as screen_explain says. */
int grep_scan(const struct grep_query *query, const struct store_copy *copy,
              bool starts_in_a_window, struct rendering *scratch, struct grep_matches *out,
              struct error *err);
