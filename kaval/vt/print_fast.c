#include "kaval/vt/print_fast.h"

#include "kaval/vt/unicode.h"
#include "proto/lib/utf8.h"

/* All that printing needs to know of a character, found by its bytes. Remembering this costs half
 * of decoding and classifying each time, and takes no branch on the character's length. */
struct character {
	uint32_t bytes; /* little-endian, and zero past its end */
	uint8_t class;
	uint8_t cell;  /* 0 for what is malformed or a control */
	uint8_t width; /* 0 unless it is a cluster of its own after anything but a ZWJ */
};

enum { REMEMBERED_BITS = 11 };

/* A cache of decoded characters. A zeroed entry is valid, as it describes NUL. */
static _Thread_local struct character remembered[1 << REMEMBERED_BITS];

__attribute__((noinline, cold)) static struct character describe(struct bytes text, uint32_t bytes)
{
	uint32_t code;

	if (utf8_decode(text, &code) != text.len || code < ' ' || (code >= 0x7f && code < 0xa0))
		return (struct character){ .bytes = bytes };
	unsigned class = unicode_class(code), width = class & UNICODE_WIDTH;
	return (struct character){
		.bytes = bytes,
		.class = (uint8_t) class,
		.cell = text.len == 1 ? *text.ptr : glyph_cell(MAX(width, 1), text.len),
		.width = class & (UNICODE_MODIFIER | UNICODE_REGIONAL) ? 0 : (uint8_t)width,
	};
}

/* len is 1 to 4, and four bytes can be read. The result lasts until the next call. */
static inline const struct character *look_up(const uint8_t *text, size_t len)
{
	static const uint32_t masks[] = { 0, 0xff, 0xffff, 0xffffff, 0xffffffff };
	uint32_t bytes;

	memcpy(&bytes, text, sizeof bytes);
	bytes = le32toh(bytes) & masks[len];
	struct character *entry = &remembered[bytes * 0x9e3779b1U >> (32 - REMEMBERED_BITS)];
	if (UNLIKELY(entry->bytes != bytes))
		*entry = describe((struct bytes){ text, len }, bytes);
	return entry;
}

enum { WINDOW = 64, WINDOW_READ = WINDOW + UTF8_MAX };

/* Text that is written straight into a line's arrays of cells. Each character is stored as a
 * four-byte glyph, which may include the bytes that follow it. */
struct run {
	const uint8_t *at;
	/* The ends of characters are found for WINDOW bytes at once, so that decoding one does not
	 * depend on the length of the one before. */
	const uint8_t *window;
	uint64_t ends;   /* bit i: a character not yet taken ends just before window[i] */
	size_t x, limit; /* a wide character fits anywhere before limit */
};

/* False at a stretch of ASCII, which has a faster way. */
static inline bool next_window(struct run *run, const uint8_t *end)
{
	uint64_t continuations = 0;

	if (end - run->at < WINDOW_READ || !scan_high(run->at))
		return false;
#pragma GCC unroll 4
	for (unsigned i = 0; i < WINDOW; i += SCAN_BLOCK)
		continuations |= (uint64_t)scan_continuations(run->at + 1 + i) << i;
	run->window = run->at + 1;
	run->ends = ~continuations;
	/* No character has four continuation bytes. */
	continuations &= continuations >> 1;
	return !(continuations & continuations >> 2);
}

static inline size_t next_len(const struct run *run)
{
	return (size_t)(run->window + (unsigned)__builtin_ctzll(run->ends) - run->at);
}

/* Characters that are a cluster each. The one before them is no ZWJ. */
__attribute__((noinline)) static void put_singles(struct run *shared, uint8_t *cells,
                                                  struct glyph *glyphs)
{
	struct run run = *shared;

	for (; run.ends && run.x < run.limit; run.ends &= run.ends - 1) {
		size_t len = next_len(&run);
		const struct character *character = look_up(run.at, len);
		size_t width = character->width;
		uint8_t cell = character->cell;

		if (!width)
			break;
		memcpy(glyphs[run.x].bytes, run.at, UTF8_MAX);
		cells[run.x + width - 1] = CELL_TAIL;
		cells[run.x] = cell;
		run.x += width;
		run.at += len;
	}
	shared->at = run.at;
	shared->ends = run.ends;
	shared->x = run.x;
}

/* One character that may join the cluster before it, which is in the same run. False to leave it.
 */
static inline bool put_joiner(struct run *run, uint8_t *cells, struct glyph *glyphs)
{
	size_t len = next_len(run), x = run->x - 1 - (cells[run->x - 1] == CELL_TAIL);
	const struct character character = *look_up(run->at, len);
	struct bytes cluster = { glyphs[x].bytes,
		                 cells[x] < CELL_GLYPH ? 1 : cells[x] & CELL_LENGTH };

	if (character.cell < CELL_GLYPH || cluster.len + UTF8_MAX > ROW_GLYPH_MAX)
		return false;
	uint8_t lead = *cluster.ptr;
	unsigned base =
	        look_up(cluster.ptr, 1U + (lead >= 0xc0) + (lead >= 0xe0) + (lead >= 0xf0))->class;
	enum unicode_join how = unicode_join_classes(base, cluster, character.class);
	size_t width = how == UNICODE_JOINS_WIDE ? 2 : run->x - x;
	if (how == UNICODE_APART) {
		x = run->x;
		cluster.len = 0;
		width = character.class & UNICODE_WIDTH;
	}
	memcpy(glyphs[x].bytes + cluster.len, run->at, UTF8_MAX);
	cells[x + width - 1] = CELL_TAIL;
	cells[x] = glyph_cell((unsigned)width, cluster.len + len);
	run->at += len;
	run->ends &= run->ends - 1;
	run->x = x + width;
	return true;
}

/* Any direct text, anywhere in a line but its last two columns. Returns the bytes taken. */
static size_t put_mixed(struct vt *vt, const uint8_t *from, const uint8_t *end)
{
	struct line *line = cursor_line(vt);
	unsigned start = vt->s.cursor.x;
	struct run run = { .at = from, .x = start, .limit = vt->s.right - 1U };

	if (line_start_of(line, start) != start ||
	    (vt->s.cursor.past != CURSOR_MOVED &&
	     unicode_ends_in_zwj(line_text(line, line_start_of(line, start - 1)))))
		return 0;
	while (run.x < run.limit && (run.ends || next_window(&run, end))) {
		if (!unicode_ends_in_zwj((struct bytes){ from, (size_t)(run.at - from) }))
			put_singles(&run, line->cells, line->glyphs);
		if (run.ends && (run.x == start || run.x >= run.limit ||
		                 !put_joiner(&run, line->cells, line->glyphs)))
			break;
	}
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
		len = print_ascii(vt, (struct bytes){ at, scan_printable(at, end) });
	}
	if (len)
		return len;
	len = utf8_decode((struct bytes){ at, (size_t)(end - at) }, &code);
	if (!len || (code >= 0x7f && code < 0xa0))
		return 0;
	print_code(vt, code);
	return len;
}
