/* match_check.h: compare a matcher that is fed in pieces with one PCRE2 match of the whole text. */
#pragma once
#include "padi/base/matcher.h"
#include "proto/lib/buf.h"

struct match_case {
	const char *pattern;
	struct bytes output;
	size_t since;
};

/* Feed it in pieces of 1 to max_piece bytes, whose sizes the seed chooses; whole if max_piece is 0.
 * Returns false if the pattern is refused or too slow. */
bool match_case_feed(const struct match_case *c, size_t max_piece, uint64_t seed,
                     struct matcher_result *out);
/* What is wrong with the results of feeding it whole and in such pieces; NULL if nothing is. */
const char *match_case_check(const struct match_case *c, size_t max_piece, uint64_t seed);
