/* render.h: a saved screen and its history as lines of text. */
#pragma once
#include "proto/screen/style.h"

struct render_options {
	bool history;   /* history, wrapped to the screen's present width */
	bool viewport;  /* the visible rows */
	bool ansi;      /* keep colours and attributes; each line stands alone and ends reset */
	bool join;      /* a line per logical line instead of a line per row */
	bool mark_dim;  /* instead of ansi: put <dim> and </dim> around faint text */
	bool spans;     /* instead of text, for screen_render_rows: see struct render_span */
	bool unchecked; /* faster, for plain text: damage may put any bytes into it */
	size_t tail;    /* if not 0: drop the viewport's trailing blank rows, then keep this many */
};

/* Append valid UTF-8 to *out: each line without trailing blanks and ended by '\n'. history is rows
 * end to end, oldest first. Returns 0, -EPROTO or -EBADMSG; on failure *out is as it was. */
int screen_render(struct bytes image, struct bytes history, struct render_options options,
                  struct buf *out, size_t *lines_out);

/* The same text, and where each row of the terminal starts in it. Zero-initialised is empty. */
struct rendering {
	struct buf text;
	struct render_row {
		uint32_t at;   /* in text; with join, a row that goes on ends without '\n' */
		uint32_t line; /* its logical line, counted from 0 */
	} * rows;              /* count of them, and one more for the end */
	size_t count, room;
	size_t viewport; /* the first visible row */
	size_t used;     /* the count without the viewport's trailing blank rows */
};
void rendering_free(struct rendering *r);
/* Replaces what *out held, reusing its memory. options.tail does not apply. */
int screen_render_rows(struct bytes image, struct bytes history, struct render_options options,
                       struct rendering *out);
/* The text of the rows from one up to another. */
struct bytes rendering_text(const struct rendering *r, size_t from, size_t to);
size_t rendering_leading_blanks(const struct rendering *r);

/* With spans, a row is any number of these, unaligned and each followed by its text, and '\n'. The
 * text is ASCII, a character a column, or else one cluster. */
struct render_span {
	struct style style;
	uint16_t cols, len;
};

/* A digest of the size, the visible rows with their styles, and the cursor: equal for screens
 * that look the same, however they were drawn. 0 for an unreadable image. */
uint64_t screen_hash(struct bytes image);
