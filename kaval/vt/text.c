#include "kaval/vt/text.h"

#include "kaval/vt/unicode.h"
#include "proto/base/utf8.h"

/* All that printing needs to know of a character, found by its bytes. Remembering this costs half
 * of decoding and classifying each time, and takes no branch on the character's length. */
struct character {
	uint32_t bytes; /* little-endian, zero past len */
	uint8_t len;    /* 0 for what is malformed or a control */
	uint8_t class;
	uint8_t cell;
	uint8_t width; /* 0 unless it is a cluster of its own after anything but a ZWJ */
};

enum { REMEMBERED_BITS = 11 };

/* An unused entry is true as it stands: it describes NUL. */
static _Thread_local struct character remembered[1 << REMEMBERED_BITS];

__attribute__((noinline, cold)) static struct character describe(const uint8_t *text,
                                                                 uint32_t bytes)
{
	uint32_t code;
	size_t len = utf8_decode((struct bytes){ text, UTF8_MAX }, &code);

	if (!len || code < ' ' || (code >= 0x7f && code < 0xa0))
		return (struct character){ .bytes = bytes };
	unsigned class = unicode_class(code), width = class & UNICODE_WIDTH;
	return (struct character){
		.bytes = bytes,
		.len = (uint8_t)len,
		.class = (uint8_t) class,
		.cell = len == 1 ? *text : glyph_cell(MAX(width, 1), len),
		.width = class & (UNICODE_MODIFIER | UNICODE_REGIONAL) ? 0 : (uint8_t)width,
	};
}

/* By the first four bits of a character. */
static const struct {
	uint32_t mask, len;
} forms[16] = {
	[0 ... 11] = { 0xff, 1 },
	[12 ... 13] = { 0xffff, 2 },
	[14] = { 0xffffff, 3 },
	[15] = { 0xffffffff, 4 },
};

/* Four bytes at text can be read. The result lasts until the next call. */
static inline const struct character *look_up(const uint8_t *text)
{
	uint32_t bytes;

	memcpy(&bytes, text, sizeof bytes);
	bytes = le32toh(bytes) & forms[*text >> 4].mask;
	struct character *entry = &remembered[bytes * 0x9e3779b1U >> (32 - REMEMBERED_BITS)];
	if (UNLIKELY(entry->bytes != bytes))
		*entry = describe(text, bytes);
	return entry;
}

/* Text being written straight into a line's planes. Each character is stored as a glyph, with
 * whatever follows it in its four bytes. */
struct run {
	const uint8_t *at, *last; /* eight bytes can be read anywhere before last */
	size_t x, limit;          /* a wide character fits anywhere before limit */
};

static inline bool starts_with_ascii_block(const uint8_t *text)
{
	uint64_t block;

	memcpy(&block, text, sizeof block);
	return !(block & 0x8080808080808080U);
}

/* Stops at a stretch of ASCII, which has a faster way. */
__attribute__((noinline)) static void put_singles(struct run *run, uint8_t *cells,
                                                  struct glyph *glyphs)
{
	const uint8_t *at = run->at, *last = run->last;
	size_t x = run->x, limit = run->limit;

	while (x < limit && at < last && !starts_with_ascii_block(at)) {
		size_t len = forms[*at >> 4].len; /* known sooner than the entry's */
		const struct character *character = look_up(at);
		size_t width = character->width;
		uint8_t cell = character->cell;

		if (!width)
			break;
		memcpy(glyphs[x].bytes, at, UTF8_MAX);
		cells[x + width - 1] = CELL_TAIL;
		cells[x] = cell;
		x += width;
		at += len;
	}
	run->at = at;
	run->x = x;
}

/* One character that may join the cluster before it, which is in the same run. False to leave it.
 */
static inline bool put_joiner(struct run *run, uint8_t *cells, struct glyph *glyphs)
{
	const struct character character = *look_up(run->at);
	size_t x = run->x - 1 - (cells[run->x - 1] == CELL_TAIL);
	struct bytes cluster = { glyphs[x].bytes,
		                 cells[x] < CELL_GLYPH ? 1 : cells[x] & CELL_LENGTH };

	if (character.len < 2 || cluster.len + UTF8_MAX > ROW_GLYPH_MAX)
		return false;
	enum unicode_join how =
	        unicode_join_classes(look_up(cluster.ptr)->class, cluster, character.class);
	size_t width = how == UNICODE_JOINS_WIDE ? 2 : run->x - x;
	if (how == UNICODE_APART) {
		x = run->x;
		cluster.len = 0;
		width = character.class & UNICODE_WIDTH;
	}
	memcpy(glyphs[x].bytes + cluster.len, run->at, UTF8_MAX);
	cells[x + width - 1] = CELL_TAIL;
	cells[x] = glyph_cell((unsigned)width, cluster.len + character.len);
	run->at += character.len;
	run->x = x + width;
	return true;
}

/* Any direct text, anywhere in a line but its last two columns. Returns the bytes taken. */
static size_t put_mixed(struct vt *vt, const uint8_t *from, const uint8_t *end)
{
	struct line *line = cursor_line(vt);
	unsigned start = vt->s.cursor.x;

	if (end - from < 8 || line_start_of(line, start) != start ||
	    (vt->s.cursor.past != CURSOR_MOVED &&
	     unicode_ends_in_zwj(line_text(line, line_start_of(line, start - 1)))))
		return 0;
	struct run run = { from, end - 7, start, vt->s.right - 1U };
	do {
		if (!unicode_ends_in_zwj((struct bytes){ from, (size_t)(run.at - from) }))
			put_singles(&run, line->cells, line->glyphs);
	} while (run.x > start && run.x < run.limit && run.at < run.last &&
	         put_joiner(&run, line->cells, line->glyphs));

	if (run.x > start) {
		line_adopt(line, start, (unsigned)run.x, &vt->s.cursor.pen);
		text_advance_to(vt, run.x);
	}
	return (size_t)(run.at - from);
}

size_t text_print(struct vt *vt, const uint8_t *at, const uint8_t *end)
{
	const struct cursor *cursor = &vt->s.cursor;
	size_t len = 0;
	uint32_t code;

	if (*at >= 0x80) {
		len = text_is_direct(vt) ? put_mixed(vt, at, end) : 0;
	} else if (!(cursor->single_shift | cursor->charsets[cursor->shift])) {
		len = scan_printable(at, end);
		print_ascii(vt, (struct bytes){ at, len });
	}
	if (len)
		return len;
	len = utf8_decode((struct bytes){ at, (size_t)(end - at) }, &code);
	if (!len || (code >= 0x7f && code < 0xa0))
		return 0;
	print_code(vt, code);
	return len;
}
