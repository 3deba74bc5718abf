/* line_reader.h: take lines of JSON off a byte stream, in bounded memory. Each line is scanned for
 * its id on the way, so that the error for one that is too large or malformed can still name its
 * request. */
#pragma once
#include "proto/lib/buf.h"

enum { LINE_BYTES_MAX = 8 * MIB, LINE_VALUES_MAX = 1 << 18 };

/* Zero-initialised is empty. */
struct line_reader {
	struct buf text; /* without the newline; empty if too large */
	bool too_large;
	struct buf id; /* the JSON of the outermost object's "id", if it has one */
	struct id_scan {
		size_t depth, values;
		bool in_string, escaped, in_id;
		char recent[4]; /* the last bytes that were not blank */
	} scan;
};

/* Frees the line, and makes the reader ready for the next. */
void line_reader_reset(struct line_reader *l);
/* Take from the front of *in. Returns whether that ended the line. */
bool line_reader_feed(struct line_reader *l, struct bytes *in);
