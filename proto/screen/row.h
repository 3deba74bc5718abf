/* row.h: one screen row in its compact, self-contained form. Saved screens and history are both
 * rows laid end to end, unaligned. This is a stored format, in the machine's byte order:
 *
 *   struct row_head
 *   struct row_layout   only with ROW_RICH; without it the rest of the row is cells, all ASCII
 *   cells               a byte a column (enum row_cell)
 *   glyphs              the UTF-8 of each CELL_GLYPH, in order
 *   runs                styles from the left (enum row_run); columns past the last are unstyled
 *   links               OSC 8 payloads ("id=x;URI") in printable ASCII, to the end of the row
 *
 * Unstyled spaces at the end are left out, unless the row is wrapped. The column that a wide
 * character skipped to reach the next row is left out too. A later format takes a new flag. */
#pragma once
#include "proto/screen/style.h"

enum {
	ROW_SIZE_MAX = 60000,
	ROW_COLS_MAX = 1000,
	ROW_GLYPH_MAX = 36, /* bytes in a grapheme cluster; the longest emoji has 35 */
	ROW_LINK_MAX = 2560,
};

enum row_flag {
	ROW_WRAPPED = 1 << 0, /* the logical line goes on in the next row */
	ROW_RICH = 1 << 1,
};

/* Every row starts with this. The store needs no more than the head to keep rows. */
struct row_head {
	uint16_t size; /* of the whole row, this head included */
	uint16_t flags;
};

struct row_layout {
	uint16_t cols, glyphs_len, runs_len;
};
static_assert(sizeof(struct row_head) == 4 && sizeof(struct row_layout) == 6, "a stored format");

/* 0x20 to 0x7e stand for themselves. */
enum row_cell {
	CELL_TAIL = 0,      /* the right half of a CELL_WIDE */
	CELL_GLYPH = 0x80,  /* a cluster that is not one ASCII character, */
	CELL_WIDE = 0x40,   /* maybe of two columns, */
	CELL_LENGTH = 0x3f, /* and of this many bytes */
};

/* A run is a uint16_t of these, then the fields that it names, in this order. */
enum row_run {
	RUN_COLS = (1 << 10) - 1,
	RUN_FOREGROUND = 1 << 10,       /* uint32_t */
	RUN_BACKGROUND = 1 << 11,       /* uint32_t */
	RUN_UNDERLINE_COLOUR = 1 << 12, /* uint32_t */
	RUN_ATTRIBUTES = 1 << 13,       /* uint16_t */
	RUN_LINK = 1 << 14,             /* uint16_t offset among the links, uint16_t length */
	RUN_SIZE_MAX = 20,
};

/* Take one row off the front of *in; *row borrows from it. False at the end of *in, or where the
 * size does not fit. */
static inline bool row_next(struct bytes *in, struct row_head *head, struct bytes *row)
{
	if (in->len < sizeof *head)
		return false;
	memcpy(head, in->ptr, sizeof *head);
	if (head->size < sizeof *head || head->size > in->len)
		return false;
	*row = (struct bytes){ in->ptr, head->size };
	*in = bytes_skip(*in, head->size);
	return true;
}

/* The first count logical lines of rows, or as many whole ones as there are. Only the rows' heads
 * are read. found_out, which may be NULL, gets their number. */
static inline struct bytes rows_first_lines(struct bytes rows, uint64_t count, uint64_t *found_out)
{
	struct bytes rest = rows, row;
	struct row_head head;
	uint64_t found = 0;

	for (rows.len = 0; found < count && row_next(&rest, &head, &row);) {
		if (head.flags & ROW_WRAPPED)
			continue;
		found++;
		rows.len = (size_t)(rest.ptr - rows.ptr);
	}
	if (found_out)
		*found_out = found;
	return rows;
}

/* A checked row, being read from left to right. It borrows its bytes, which must not change. */
struct row_reader {
	bool wrapped;
	unsigned cols;
	unsigned text_cols; /* without the spaces that end the logical line, styled or not */
	unsigned x;         /* where the next span starts */
	/* The rest is private. */
	const uint8_t *cells;
	struct bytes glyphs, runs, links, link;
	struct style style;
	unsigned run_end;
};

/* ASCII characters of one style, or a single other cluster. The text has no control character. */
struct row_span {
	struct bytes text, link;
	struct style style;
	unsigned cols;
	bool ascii;
};

/* Take one row off the front of *in and check all of it. False if there is none, or it is bad. */
bool row_open(struct bytes *in, struct row_reader *row);

/* The same for a caller that wants no styles or links, which is faster: every span is unstyled. */
bool row_open_text(struct bytes *in, struct row_reader *row);

/* The next span, which is cut to room columns if it is ASCII. A caller that wraps lines passes the
 * room left in its own, or a whole line's if none is left. False at the end of the row. */
bool row_read(struct row_reader *row, unsigned room, struct row_span *span);

bool row_link_valid(struct bytes link);
/* Whether text is well-formed UTF-8 without control characters. */
bool row_text_valid(struct bytes text);
