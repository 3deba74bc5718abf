/* Convert the grid's lines to and from stored rows (proto/screen/row.h). Lines that look the same
 * give the same bytes. */
#include "kaval/vt/scan.h"
#include "kaval/vt/terminal.h"

enum {
	OVERSHOOT = 32,
	RICH_HEAD = sizeof(struct row_head) + sizeof(struct row_layout),
	COLUMN_MAX = 1 + ROW_GLYPH_MAX + RUN_SIZE_MAX,
	ROW_LINKS_MAX = 64,
	ROW_LINK_BYTES_MAX = 8 * KIB,
};
static_assert(RICH_HEAD + SCREEN_COLS_MAX * COLUMN_MAX + ROW_LINK_MAX + OVERSHOOT <= ROW_SIZE_MAX,
              "the fullest row has room for a link");
static_assert((int)SCREEN_COLS_MAX <= (int)ROW_COLS_MAX && (int)ROW_COLS_MAX <= (int)RUN_COLS,
              "a run can span a row");

/* The links that a row has so far. Those that do not fit are left out. */
struct row_links {
	unsigned count, len, room;
	uint16_t handles[ROW_LINKS_MAX], offsets[ROW_LINKS_MAX];
};

static unsigned link_room(unsigned cols)
{
	return MIN(ROW_LINK_BYTES_MAX, ROW_SIZE_MAX - RICH_HEAD - OVERSHOOT - cols * COLUMN_MAX);
}

size_t line_encoded_max(const struct vt *vt, const struct line *line)
{
	size_t column =
	        1 + (line->has_glyphs ? ROW_GLYPH_MAX : 0) + (line->styled ? RUN_SIZE_MAX : 0);
	size_t links = line->styled && vt->links.count ? ROW_LINK_BYTES_MAX : 0;

	return MIN(RICH_HEAD + line->len * column + links + OVERSHOOT, ROW_SIZE_MAX);
}

static unsigned trimmed_len(const struct line *line)
{
	unsigned len = line->len;

	while (len && line->cells[len - 1] == ' ' && !line->wrapped &&
	       (!line->styled || style_is_default(&line->styles[len - 1])))
		len--;
	return len;
}

static void copy_cells(uint8_t *out, const uint8_t *cells, unsigned len)
{
	for (unsigned x = 0; x < len; x += SCAN_BLOCK)
		memcpy(out + x, cells + x, SCAN_BLOCK);
}

static uint8_t *put_glyphs(const struct line *line, unsigned len, uint8_t *out)
{
	const uint8_t *cells = line->cells;
	const struct glyph *glyphs = line->glyphs;

	for (unsigned first = 0; first < len; first += 64) {
		unsigned cols = MIN(len - first, 64);
		uint64_t mask = 0;

		for (unsigned at = 0; at < cols; at += SCAN_BLOCK)
			mask |= (uint64_t)scan_high(cells + first + at) << at;
		for (mask &= UINT64_MAX >> (64 - cols); mask; mask &= mask - 1) {
			unsigned x = first + (unsigned)__builtin_ctzll(mask);
			unsigned n = cells[x] & CELL_LENGTH;

			if (LIKELY(n <= 16))
				memcpy(out, glyphs[x].bytes, 16);
			else
				memcpy(out, glyphs[x].bytes, ROW_GLYPH_MAX);
			out += n;
		}
	}
	return out;
}

/* Returns where the link is among the row's, or -1 if there is no room for it. */
static int place_link(const struct vt *vt, struct row_links *links, uint16_t handle)
{
	size_t len = link_text(vt, handle).len;

	for (unsigned i = 0; i < links->count; i++)
		if (links->handles[i] == handle)
			return links->offsets[i];
	if (links->count == ROW_LINKS_MAX || links->len + len > links->room)
		return -1;
	links->handles[links->count] = handle;
	links->offsets[links->count] = (uint16_t)links->len;
	links->len += len;
	return links->offsets[links->count++];
}

static inline uint8_t *put_field(uint8_t *at, const void *field, size_t size, uint16_t *run,
                                 uint16_t bit)
{
	if (!memcmp(field, &(uint32_t){ 0 }, size))
		return at;
	*run |= bit;
	return mempcpy(at, field, size);
}

static inline uint8_t *put_run(const struct vt *vt, const struct style *style, unsigned cols,
                               struct row_links *links, uint8_t *out)
{
	uint16_t run = (uint16_t)cols;
	uint8_t *at = put_field(out + sizeof run, &style->foreground, 4, &run, RUN_FOREGROUND);

	at = put_field(at, &style->background, 4, &run, RUN_BACKGROUND);
	at = put_field(at, &style->underline_colour, 4, &run, RUN_UNDERLINE_COLOUR);
	at = put_field(at, &style->attributes, 2, &run, RUN_ATTRIBUTES);
	if (UNLIKELY(style->link)) {
		int offset = place_link(vt, links, style->link);
		uint16_t link[] = { (uint16_t)offset, (uint16_t)link_text(vt, style->link).len };

		if (offset >= 0)
			at = put_field(at, link, sizeof link, &run, RUN_LINK);
	}
	memcpy(out, &run, sizeof run);
	return at;
}

static uint8_t *put_runs(const struct vt *vt, const struct style *styles, unsigned len,
                         struct row_links *links, uint8_t *out)
{
	unsigned start = 0;

	for (unsigned first = 0; first + 1 < len; first += 64) {
		unsigned cols = MIN(len - 1 - first, 64);
		uint64_t mask = 0;

		for (unsigned at = 0; at < cols; at += SCAN_STYLES)
			mask |= (uint64_t)scan_style_changes(styles + first + at) << at;
		for (mask &= UINT64_MAX >> (64 - cols); mask; mask &= mask - 1) {
			unsigned end = first + (unsigned)__builtin_ctzll(mask) + 1;

			out = put_run(vt, styles + start, end - start, links, out);
			start = end;
		}
	}
	if (len && !style_is_default(styles + start))
		out = put_run(vt, styles + start, len - start, links, out);
	return out;
}

/* Returns the size, or 0 if the line turns out to be plain. */
static size_t encode_rich(const struct vt *vt, const struct line *line, unsigned len, uint8_t *out)
{
	struct row_links links;
	uint8_t *glyphs = out + RICH_HEAD + len;

	links.count = links.len = 0;
	links.room = link_room(len);
	copy_cells(out + RICH_HEAD, line->cells, len);
	uint8_t *runs = line->has_glyphs ? put_glyphs(line, len, glyphs) : glyphs;
	uint8_t *end = line->styled ? put_runs(vt, line->styles, len, &links, runs) : runs;
	if (end == glyphs)
		return 0;

	struct row_layout layout = { (uint16_t)len, (uint16_t)(runs - glyphs),
		                     (uint16_t)(end - runs) };
	memcpy(out + sizeof(struct row_head), &layout, sizeof layout);
	for (unsigned i = 0; i < links.count; i++) {
		struct bytes link = link_text(vt, links.handles[i]);

		end = mempcpy(end, link.ptr, link.len);
	}
	return (size_t)(end - out);
}

size_t line_encode(const struct vt *vt, const struct line *line, uint8_t *out)
{
	unsigned len = trimmed_len(line);
	size_t size = line->styled || line->has_glyphs ? encode_rich(vt, line, len, out) : 0;
	struct row_head head = { .flags = (line->wrapped ? ROW_WRAPPED : 0) |
		                          (size ? ROW_RICH : 0) };

	if (!size) {
		copy_cells(out + sizeof head, line->cells, len);
		size = sizeof head + len;
	}
	head.size = (uint16_t)size;
	memcpy(out, &head, sizeof head);
	return size;
}

void lines_encode(const struct vt *vt, const struct line *lines, unsigned n, struct buf *out)
{
	for (unsigned y = 0; y < n; y++) {
		const struct line *line = lines + y;
		size_t size = line_encode(vt, line, buf_reserve(out, line_encoded_max(vt, line)));

		out->len += size;
	}
}

void line_put_span(struct vt *vt, struct line *line, unsigned x, const struct row_span *span)
{
	struct style style = span->style;

	style.link = span->link.len ? link_intern_span(vt, span->link) : 0;
	if (span->ascii)
		line_put_ascii(line, x, span->text, &style);
	else
		line_put_glyph(line, x, span->text, span->cols, &style);
}

void history_push(struct vt *vt, const struct line *line)
{
	uint8_t *row = vt->host.history_reserve(vt->host.context, line_encoded_max(vt, line));

	spend(vt, line_encode(vt, line, row) + line->len);
	vt->host.history_commit(vt->host.context);
	vt->s.history_open = line->wrapped;
}

/* History is wrapped afresh when it is read, so an empty last row adds no line. */
void history_close(struct vt *vt)
{
	if (vt->s.history_open)
		history_push(vt, &(struct line){ 0 });
}

size_t vt_image_max(unsigned cols, unsigned rows)
{
	const size_t all_but_rows = SCREEN_IMAGE_MAX - 2 * SCREEN_ROWS_MAX * ROW_SIZE_MAX;
	size_t row = RICH_HEAD + (size_t)cols * COLUMN_MAX + ROW_LINK_BYTES_MAX + OVERSHOOT;

	return all_but_rows + 2 * (size_t)rows * MIN(row, ROW_SIZE_MAX);
}
