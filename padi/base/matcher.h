/* matcher.h: search a stream of terminal output, both as it is and with its escapes stripped.
 * The result depends only on the bytes, and never on the pieces in which they are fed. It blocks,
 * and one thread at a time may use it. */
#pragma once
#include <stdatomic.h>

#include "padi/base/shared_output.h"
#include "proto/lib/error.h"

enum {
	MATCHER_REACH = 64 * KIB,    /* a match and its lookahead can always be this long */
	MATCHER_CONTEXT = 32 * KIB,  /* the output before `since` that is worth feeding */
	MATCHER_LINE_SIDE = 8 * KIB, /* the most of a line given on each side of a match's start */
};

struct matcher;

struct matcher_limits {
	int64_t cpu_ms; /* for one search of the undecided text */
	uint32_t steps; /* for one start position */
	const atomic_bool *cancelled;
};

struct matcher_result {
	enum {
		MATCHER_NONE,
		MATCHER_IF_END,    /* it matches if the output ends here, as with a $ at the end */
		MATCHER_OPEN_LINE, /* it matches whatever follows, on a line that may go on */
		MATCHER_DONE,
	} state;
	char *line;        /* of the match, stripped; the caller frees. NULL for MATCHER_NONE */
	bool ends_in_word; /* the last character so far is an ASCII letter or digit */
};

/* Matches start at the offset since, or later. Fails as pattern_new does. */
struct matcher *matcher_new(struct bytes pattern, uint64_t since, struct error *err);
void matcher_free(struct matcher *m);

/* Search the output that starts at this offset. Output before since is only context, for ^, \b,
 * lookbehinds and an escape or a character that began before it. Nothing matches across a gap.
 * Returns false if a limit was reached; the same bytes may then be fed again. */
bool matcher_feed(struct matcher *m, uint64_t offset, struct bytes output,
                  const struct matcher_limits *limits);
/* The same, but matchers that are fed one piece share the stripping of its escapes. */
bool matcher_feed_shared(struct matcher *m, struct shared_output *piece,
                         const struct matcher_limits *limits);
/* Of several matches, the result is the one that became certain first. */
struct matcher_result matcher_result(const struct matcher *m);
