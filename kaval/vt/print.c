/* Put characters at the cursor: charsets, clusters, wrapping and insertion. */
#include "kaval/vt/terminal.h"
#include "kaval/vt/unicode.h"
#include "proto/lib/utf8.h"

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

	spend(vt, CHARACTER_WORK);
	code = translate(&vt->s.cursor, code);
	unsigned class = unicode_class(code), width = class & UNICODE_WIDTH;
	if (unicode_may_join(class) && join(vt, code, width))
		return;
	put_cluster(vt, (struct bytes){ text, utf8_encode(code, text) }, width, &vt->s.cursor.pen);
}

/* How many clusters of this width go into the cursor's row in one step, at most n. make_room has
 * said that one does. */
static unsigned clusters_that_fit(const struct vt *vt, unsigned width, size_t n)
{
	unsigned x = vt->s.cursor.x;

	n = MIN(n, (cursor_edge(vt) + 1 - x) / width);
	if (x < vt->s.left) /* nothing is inserted outside the margins */
		n = MIN(n, (vt->s.left - x + width - 1) / width);
	return (unsigned)n;
}

size_t print_ascii(struct vt *vt, struct bytes text)
{
	size_t len = text.len;

	while (text.len) {
		make_room(vt, 1);
		unsigned n = clusters_that_fit(vt, 1, text.len);

		if (vt->s.modes & MODE_INSERT)
			edit_characters(vt, (int)n);
		line_put_ascii(cursor_line(vt), vt->s.cursor.x, (struct bytes){ text.ptr, n },
		               &vt->s.cursor.pen);
		advance(vt, n);
		text = bytes_skip(text, n);
		if (text.len && vt->budget <= 0)
			break;
	}
	return len - text.len;
}

/* REP has just wrapped without leaving its row, for the given time, and has n clusters to go. Take
 * a short way to what printing them one by one would give. Returns how many are left to print. */
static unsigned skip_repeated_rows(struct vt *vt, unsigned n, unsigned width, unsigned times)
{
	struct state *s = &vt->s;
	unsigned per_row = (s->right + 1U - s->left) / width, height = s->bottom + 1U - s->top;
	unsigned wraps = (n - 1) / per_row; /* that are still to come */

	/* Between side margins each scroll copies the whole box, so one does for them all. */
	if (has_side_margins(vt) && s->cursor.y == s->bottom) {
		unsigned kept = MIN(wraps, height - 1);

		if (kept)
			edit_scroll_up(vt, kept);
		s->cursor.y -= kept;
		return n - (wraps - kept) * per_row;
	}
	/* Once the region holds nothing else, another row changes only the history. */
	bool feeds_history = s->cursor.y == s->bottom && scrolls_into_history(vt);
	if (times < height + 2 || (feeds_history && height == 1))
		return n;
	for (unsigned i = 0; feeds_history && i < wraps; i++)
		history_push(vt, vt->grid.lines);
	return n - wraps * per_row;
}

void print_repeat(struct vt *vt, unsigned n)
{
	struct cursor *cursor = &vt->s.cursor;
	const struct line *line = cursor_line(vt);
	struct glyph copy;

	if (cursor->past == CURSOR_MOVED)
		return;
	unsigned x = cursor_previous(cursor, line), width = line_width(line, x);
	struct bytes text = line_text(line, x);
	text.ptr = memcpy(copy.bytes, text.ptr, text.len);
	if (!(vt->s.modes & MODE_AUTOWRAP)) /* the rest would overwrite the last column */
		n = MIN(n, vt->grid.cols);

	for (unsigned wraps_in_place = 0; n;) {
		struct cursor before = *cursor;

		if (!make_room(vt, width))
			break;
		/* A wrap ends with CURSOR_MOVED. It starts outside the margins at most once. */
		if (cursor->past == CURSOR_MOVED && cursor->y == before.y &&
		    before.x <= vt->s.right)
			n = skip_repeated_rows(vt, n, width, ++wraps_in_place);
		unsigned count = clusters_that_fit(vt, width, n);

		if (vt->s.modes & MODE_INSERT)
			edit_characters(vt, (int)(count * width));
		line_put_copies(cursor_line(vt), cursor->x, text, width, count, &cursor->pen);
		advance(vt, count * width);
		spend(vt, count * width + ROW_WORK);
		n -= count;
	}
	/* A second REP finds nothing to repeat. */
	if (cursor->past == CURSOR_AFTER_TEXT)
		cursor->past = CURSOR_MOVED;
}
