/* Put characters at the cursor: charsets, clusters, wrapping and insertion. */
#include "kaval/vt/terminal.h"
#include "kaval/vt/unicode.h"
#include "proto/base/utf8.h"

static uint32_t translate(struct cursor *cursor, uint32_t code)
{
	static const uint16_t graphics[] = u"◆▒␉␌␍␊°±␤␋┘┐┌└┼⎺⎻─⎼⎽├┤┴┬│≤≥π≠£·";
	uint8_t charset =
	        cursor->charsets[cursor->single_shift ? cursor->single_shift : cursor->shift];

	cursor->single_shift = 0;
	if (charset == CHARSET_GRAPHICS && code >= '`' && code <= '~')
		return graphics[code - '`'];
	return charset == CHARSET_BRITISH && code == '#' ? u'£' : code;
}

/* Go to the next row. The first used columns of this one are text. */
static void wrap(struct vt *vt, unsigned used)
{
	struct line *line = cursor_line(vt);
	unsigned y = vt->s.cursor.y;

	if (!has_side_margins(vt) && (y == vt->s.bottom || y + 1 < vt->grid.rows)) {
		line_split(line, used, &vt->s.cursor.pen);
		line_extend(line, used);
		line->len = (uint16_t)used;
		line->wrapped = true;
		if (used < vt->grid.cols)
			saved_cursor_settle(vt);
	}
	cursor_index(vt);
	vt->s.cursor.x = vt->s.left;
}

/* Bring the cursor to where width columns fit. False if that takes a wrap, and wrapping is off. */
static bool make_room(struct vt *vt, unsigned width)
{
	struct cursor *cursor = &vt->s.cursor;
	unsigned used = cursor->x + (cursor->past == CURSOR_AT_EDGE);

	if (used + width <= cursor_edge(vt) + 1)
		return true;
	if (!(vt->s.modes & MODE_AUTOWRAP))
		return width == 1;
	wrap(vt, used);
	return true;
}

static void advance(struct vt *vt, unsigned width)
{
	struct cursor *cursor = &vt->s.cursor;
	unsigned edge = cursor_edge(vt), x = cursor->x + width;

	cursor->past = x > edge ? CURSOR_AT_EDGE : CURSOR_AFTER_TEXT;
	cursor->x = (uint16_t)MIN(x, edge);
}

static void put_cluster(struct vt *vt, struct bytes text, unsigned width, const struct style *style)
{
	if (!make_room(vt, width))
		return;
	if (vt->s.modes & MODE_INSERT)
		edit_characters(vt, (int)width);
	if (text.len == 1)
		line_put_ascii(cursor_line(vt), vt->s.cursor.x, text, style);
	else
		line_put_glyph(cursor_line(vt), vt->s.cursor.x, text, width, style);
	advance(vt, width);
}

/* Print a narrow cluster at x again, grown to two columns. It may no longer fit on its row. */
static void widen(struct vt *vt, unsigned x, struct bytes text, const struct style *style)
{
	if (vt->s.cursor.past == CURSOR_AT_EDGE && !(vt->s.modes & MODE_AUTOWRAP))
		return;
	vt->s.cursor.x = (uint16_t)x;
	vt->s.cursor.past = CURSOR_MOVED;
	if (vt->s.modes & MODE_INSERT)
		edit_characters(vt, -1);
	line_put_ascii(cursor_line(vt), x, bytes_of(" "), style);
	put_cluster(vt, text, 2, style);
}

/* Add code to the cluster before the cursor, if it belongs there. What cannot be kept is dropped.
 */
static bool join(struct vt *vt, uint32_t code, bool has_width)
{
	struct cursor *cursor = &vt->s.cursor;
	struct line *line = cursor_line(vt);
	uint8_t grown[ROW_GLYPH_MAX + UTF8_MAX];

	if (cursor->past == CURSOR_MOVED && (has_width || !cursor->x || code == UNICODE_VS16))
		return !has_width;
	unsigned x = cursor_previous(cursor, line), width = line_width(line, x);
	struct bytes text = line_text(line, x);
	enum unicode_join how = unicode_join(text, code);
	if (how == UNICODE_APART)
		return false;

	struct style style = line_style(line, x);
	memcpy(grown, text.ptr, text.len);
	text = (struct bytes){ grown, text.len + utf8_encode(code, grown + text.len) };
	if (text.len > ROW_GLYPH_MAX)
		return true;
	if (how == UNICODE_JOINS_WIDE && width == 1)
		widen(vt, x, text, &style);
	else
		line_put_glyph(line, x, text, width, &style);
	return true;
}

void print_code(struct vt *vt, uint32_t code)
{
	uint8_t text[UTF8_MAX];

	code = translate(&vt->s.cursor, code);
	unsigned class = unicode_class(code), width = class & UNICODE_WIDTH;
	if (unicode_may_join(class) && join(vt, code, width))
		return;
	put_cluster(vt, (struct bytes){ text, utf8_encode(code, text) }, width, &vt->s.cursor.pen);
}

void print_ascii(struct vt *vt, struct bytes text)
{
	while (text.len) {
		make_room(vt, 1);
		unsigned n = (unsigned)MIN(text.len, cursor_edge(vt) + 1 - vt->s.cursor.x);

		if (vt->s.cursor.x < vt->s.left) /* nothing is inserted outside the margins */
			n = MIN(n, (unsigned)vt->s.left - vt->s.cursor.x);
		if (vt->s.modes & MODE_INSERT)
			edit_characters(vt, (int)n);
		line_put_ascii(cursor_line(vt), vt->s.cursor.x, (struct bytes){ text.ptr, n },
		               &vt->s.cursor.pen);
		advance(vt, n);
		text = bytes_skip(text, n);
	}
}

void print_repeat(struct vt *vt, unsigned n)
{
	const struct line *line = cursor_line(vt);
	uint8_t copy[256];

	if (vt->s.cursor.past == CURSOR_MOVED)
		return;
	unsigned x = cursor_previous(&vt->s.cursor, line), width = line_width(line, x);
	struct bytes text = line_text(line, x);
	if (text.len == 1) {
		memset(copy, text.ptr[0], sizeof copy);
		for (; n; n -= MIN(n, sizeof copy))
			print_ascii(vt, (struct bytes){ copy, MIN(n, sizeof copy) });
	} else {
		text.ptr = memcpy(copy, text.ptr, text.len);
		while (n--)
			put_cluster(vt, text, width, &vt->s.cursor.pen);
	}
	/* A second REP finds nothing to repeat. */
	if (vt->s.cursor.past == CURSOR_AFTER_TEXT)
		vt->s.cursor.past = CURSOR_MOVED;
}
