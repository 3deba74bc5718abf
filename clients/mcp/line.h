/* line.h: take lines of JSON off a byte stream, in bounded memory.
 * Each is skimmed for its id on the way, so that one which cannot be parsed, or even kept, is still
 * refused to the request that waits for it. */
#pragma once
#include "proto/lib/buf.h"

enum { LINE_BYTES_MAX = 8 * MIB, LINE_VALUES_MAX = 1 << 18 };

/* Zero-initialised is empty. */
struct line {
	struct buf text; /* without the newline; empty if too large */
	bool too_large;
	struct buf id; /* the JSON of the outermost object's "id", if it has one */
	struct skim {
		size_t depth, values;
		bool in_string, escaped, in_id;
		char recent[4]; /* the last bytes that were not blank */
	} skim;
};

/* Also makes it ready for the next. */
void line_free(struct line *l);
/* Take from the front of *in. Returns whether that ended the line. */
bool line_take(struct line *l, struct bytes *in);
