/* render.h: a saved screen and its history as lines of text. */
#pragma once
#include "proto/base/buf.h"

struct render_options {
	bool history;  /* history, wrapped to the screen's present width */
	bool viewport; /* the visible rows */
	bool ansi;     /* keep colours and attributes; each line stands alone and ends reset */
	bool join;     /* a line per logical line instead of a line per row */
	size_t tail;   /* if not 0: drop the viewport's trailing blank rows, then keep this many */
};

/* Append valid UTF-8 to *out: each line without trailing blanks and ended by '\n'. history is rows
 * end to end, oldest first. Returns 0, -EPROTO or -EBADMSG; on failure *out is as it was. */
int screen_render(struct bytes image, struct bytes history, struct render_options options,
                  struct buf *out, size_t *lines_out);

/* A digest of the size, the visible rows with their styles, and the cursor: equal for screens
 * that look the same, however they came to. 0 for an unreadable image. */
uint64_t screen_hash(struct bytes image);
