/* Runs of text. The two fast paths here do what print_code would do a character at a time, for as
 * long as nothing needs wrapping, inserting or translating. */
#include "kaval/vt/scan.h"
#include "kaval/vt/terminal.h"
#include "kaval/vt/unicode.h"
#include "proto/base/utf8.h"

static inline void advance_to(struct vt *vt, unsigned x)
{
	vt->s.cursor.x = (uint16_t)x;
	vt->s.cursor.past = CURSOR_AFTER_TEXT;
}

/* ASCII at the end of a line: nothing lies beyond it, so whole blocks are copied as they are
 * scanned. The run must end short of the margin. Returns its length, or 0 to leave it. */
static inline size_t append_ascii(struct vt *vt, struct line *line, const uint8_t *at,
                                  const uint8_t *end)
{
	enum { STYLES_BLOCK = 8 };
	const struct style pen = vt->s.cursor.pen;
	size_t x = line->len, room = vt->s.right - x, n = 0;
	uint8_t *cells = line->cells + x;
	unsigned stops;

	for (;; n += SCAN_BLOCK) {
		if (n > room || (size_t)(end - at) < n + SCAN_BLOCK)
			return 0;
		stops = scan_unprintable(at + n);
		memcpy(cells + n, at + n, SCAN_BLOCK);
		if (stops)
			break;
	}
	n += (size_t)__builtin_ctz(stops);
	if (n > room || !n)
		return 0;

	if (line->styled || !style_is_default(&pen)) {
		if (!line->styled)
			line_begin_styles(line);
		struct style *styles = line->styles + x;
		for (size_t done = 0; done < n; done += STYLES_BLOCK)
#pragma GCC unroll 8
			for (size_t i = 0; i < STYLES_BLOCK; i++)
				styles[done + i] = pen;
	}
	line->len = (uint16_t)(x + n);
	advance_to(vt, line->len);
	return n;
}

/* The printable character of two bytes or more in the little-endian word. Returns its length, or 0
 * if there is none. */
static inline unsigned decode_word(uint32_t word, uint32_t *code)
{
	if ((word & 0xc0c0f0) == 0x8080e0) {
		*code = (word & 0x0f) << 12 | (word & 0x3f00) >> 2 | (word >> 16 & 0x3f);
		return *code >= 0x800 && *code >> 11 != 0xd800 >> 11 ? 3 : 0;
	}
	if ((word & 0xc0c0c0f8) == 0x808080f0) {
		*code = (word & 0x07) << 18 | (word & 0x3f00) << 4 | (word & 0x3f0000) >> 10 |
		        (word >> 24 & 0x3f);
		return *code >= 0x10000 && *code < UNICODE_END ? 4 : 0;
	}
	*code = (word & 0x1f) << 6 | (word >> 8 & 0x3f);
	return (word & 0xc0e0) == 0x80c0 && *code >= 0xa0 ? 2 : 0;
}

/* Any text, anywhere in a line but its last two columns. The first character is not ASCII. Each
 * glyph is stored with whatever follows it in its word. Returns the bytes taken. */
static size_t put_mixed(struct vt *vt, struct line *line, const uint8_t *from, const uint8_t *end)
{
	const unsigned start = vt->s.cursor.x, limit = vt->s.right - 1U;
	const uint8_t *at = from, *cluster = from; /* where the latest cluster starts */
	uint8_t *cells = line->cells;
	struct glyph *glyphs = line->glyphs;
	unsigned x = start, cluster_x = start;
	uint32_t base = 0, word, code;

	if (start < line->len && cells[start] == CELL_TAIL)
		return 0;
	for (unsigned len; x < limit && end - at >= UTF8_MAX; at += len) {
		if (*at < 0x80) {
			if (!scan_is_printable(*at))
				break;
			cluster = at;
			cluster_x = x;
			base = cells[x++] = *at;
			len = 1;
			continue;
		}
		memcpy(&word, at, sizeof word);
		if (!(len = decode_word(le32toh(word), &code)))
			break;
		unsigned class = unicode_class(code), width = class & UNICODE_WIDTH;

		if (UNLIKELY(unicode_may_join(class))) {
			struct bytes before = { cluster, (size_t)(at - cluster) };

			if (!before.len && (!width || vt->s.cursor.past != CURSOR_MOVED))
				break;
			enum unicode_join how = unicode_join_to(base, before, code, class);
			if (how != UNICODE_APART) {
				if (before.len + UTF8_MAX > ROW_GLYPH_MAX)
					break;
				if (how == UNICODE_JOINS_WIDE) {
					cells[cluster_x + 1] = CELL_TAIL;
					x = cluster_x + 2;
				}
				glyphs[cluster_x].bytes[0] =
				        *cluster; /* an ASCII base had no glyph */
				memcpy(glyphs[cluster_x].bytes + before.len, &word, sizeof word);
				cells[cluster_x] = glyph_cell(x - cluster_x, before.len + len);
				continue;
			}
		}
		cluster = at;
		cluster_x = x;
		base = code;
		memcpy(glyphs[x].bytes, &word, sizeof word);
		cells[x + width - 1] = CELL_TAIL;
		cells[x] = glyph_cell(width, len);
		x += width;
	}
	if (x > start) {
		line_adopt(line, start, x, &vt->s.cursor.pen);
		advance_to(vt, x);
	}
	return (size_t)(at - from);
}

static size_t put_slowly(struct vt *vt, const uint8_t *at, const uint8_t *end, bool translated)
{
	size_t len = translated ? 0 : scan_printable(at, end);
	uint32_t code;

	if (len) {
		print_ascii(vt, (struct bytes){ at, len });
		return len;
	}
	len = utf8_decode((struct bytes){ at, (size_t)(end - at) }, &code);
	if (!len || (code >= 0x7f && code < 0xa0))
		return 0;
	print_code(vt, code);
	return len;
}

size_t text_print(struct vt *vt, const uint8_t *at, const uint8_t *end)
{
	const struct cursor *cursor = &vt->s.cursor;
	struct line *line = cursor_line(vt);
	bool translated = cursor->single_shift | cursor->charsets[cursor->shift];
	size_t len = 0;

	if (LIKELY(!translated && !(vt->s.modes & MODE_INSERT) && cursor->x < vt->s.right)) {
		if (*at >= 0x80)
			len = put_mixed(vt, line, at, end);
		else if (cursor->x == line->len)
			len = append_ascii(vt, line, at, end);
	}
	return len ? len : put_slowly(vt, at, end, translated);
}
