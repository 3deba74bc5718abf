/* history.h: read a terminal's history from a source, by the numbers of its logical lines. */
#pragma once
#include "padi/log/reader.h"
#include "padi/log/source.h"

/* The most rows that a reader should ask for at once: as many as a store can hold. */
enum { HISTORY_BYTES_MAX = STORE_LIVE_BLOCKS * STORE_BLOCK_SIZE };

/* Set the source, and zero the rest. Each read replaces the results of the last. */
struct history {
	const struct log_source *source;
	struct store_copy copy; /* the screen, and the lines that were read */
	bool reaches_screen;    /* no line lies between those and the screen, which is wanted too */
	bool has_older;         /* after history_read_before: there may be lines before those */
	bool lost;              /* some of the lines that were asked for are gone */
	struct log_reader reader; /* private */
};
void history_free(struct history *h);

/* These fail as log_source_explain says, or with SOURCE_NOT_LOADED. A source must be loaded by
 * log_source_load_screen. */

/* The first of the lines [from, to): about max_bytes of rows without a gap, or all that are in the
 * store if that is 0. If none is read, none is left. */
int history_read_from(struct history *h, uint64_t from, uint64_t to, size_t max_bytes);

enum gap_rule {
	STOP_AT_GAP,
	CROSS_GAPS, /* then only the first line's number is right */
};
/* The last count lines before a line; fewer if they take more than about max_bytes. */
int history_read_before(struct history *h, uint64_t before, uint64_t count, size_t max_bytes,
                        enum gap_rule rule);
