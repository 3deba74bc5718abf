/* print_fast.h: print whole runs of text, as print_code would a character at a time. */
#pragma once
#include "kaval/vt/scan.h"
#include "kaval/vt/terminal.h"

/* Print some of the characters that [at, end) starts with, and return their length: 0 if the first
 * is a control, malformed or incomplete. */
size_t text_print(struct vt *vt, const uint8_t *at, const uint8_t *end);

/* Whether text goes into the cells as it is. Only a control or a sequence changes that. */
static inline bool text_is_direct(const struct vt *vt)
{
	const struct cursor *cursor = &vt->s.cursor;

	return !(cursor->single_shift | cursor->charsets[cursor->shift] |
	         (vt->s.modes & MODE_INSERT));
}

static inline void text_advance_to(struct vt *vt, size_t x)
{
	vt->s.cursor.x = (uint16_t)x;
	vt->s.cursor.past = CURSOR_AFTER_TEXT;
}

/* The commonest case of text_print, for inlining: direct ASCII at the end of a line, that stops
 * short of the margin. Nothing lies beyond it, so blocks are copied as they are scanned. *at is
 * printable ASCII. Returns 0 in any other case. */
static inline size_t text_append(struct vt *vt, const uint8_t *at, const uint8_t *end)
{
	struct line *line = cursor_line(vt);
	size_t x = vt->s.cursor.x, right = vt->s.right, n = 0;
	uint8_t *cells = line->cells + x;
	unsigned stops;

	if (x != line->len)
		return 0;
	for (;; n += SCAN_BLOCK) {
		if (UNLIKELY(x + n >= right || (size_t)(end - at) < n + SCAN_BLOCK))
			return 0;
		stops = scan_unprintable(at + n);
		memcpy(cells + n, at + n, SCAN_BLOCK);
		if (stops)
			break;
	}
	n += (unsigned)__builtin_ctz(stops);
	if (UNLIKELY(x + n > right))
		return 0;

	if (!line->styled && !style_is_default(&vt->s.cursor.pen))
		line_begin_styles(line);
	if (line->styled)
		styles_fill_blocks(line->styles + x, n, &vt->s.cursor.pen);
	line->len = (uint16_t)(x + n);
	text_advance_to(vt, x + n);
	return n;
}
