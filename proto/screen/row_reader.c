/* Read and validate the rows of row.h. kaval/vt/row_codec.c writes them. */
#include "proto/screen/row.h"

#include "proto/lib/utf8.h"

static bool all_printable_ascii(struct bytes text)
{
	const uint64_t ones = UINT64_MAX / 255;
	uint64_t bad = 0;
	size_t at = 0;

	for (uint64_t word; at + sizeof word <= text.len; at += sizeof word) {
		memcpy(&word, text.ptr + at, sizeof word);
		bad |= word | (word + ones) | (word - ones * ' ');
	}
	for (; at < text.len; at++)
		bad |= text.ptr[at] < ' ' || text.ptr[at] > '~' ? 0x80 : 0;
	return !(bad & ones * 0x80);
}

static bool link_has_shape(struct bytes link)
{
	return link.len <= ROW_LINK_MAX && memchr(link.ptr, ';', link.len);
}

bool row_link_valid(struct bytes link)
{
	return link_has_shape(link) && all_printable_ascii(link);
}

/* Most glyphs are one character of three bytes, with a first byte that allows any continuation. */
static bool is_common_glyph(const uint8_t *text, size_t len)
{
	return len == 3 && text[0] > 0xe0 && text[0] <= 0xef && text[0] != 0xed &&
	       (text[1] & 0xc0) == 0x80 && (text[2] & 0xc0) == 0x80;
}

bool row_text_valid(struct bytes text)
{
	while (text.len) {
		uint32_t code;
		size_t len = utf8_decode(text, &code);

		if (!len || code < ' ' || (code >= 0x7f && code < 0xa0))
			return false;
		text = bytes_skip(text, len);
	}
	return true;
}

static bool take(struct bytes *in, void *out, size_t n)
{
	if (in->len < n)
		return false;
	memcpy(out, in->ptr, n);
	*in = bytes_skip(*in, n);
	return true;
}

static bool next_run(struct row_reader *row)
{
	struct bytes *in = &row->runs;
	struct style *style = &row->style;
	uint16_t run, link[2] = { 0 };

	*style = (struct style){ 0 };
	row->link = (struct bytes){ row->links.ptr, 0 };
	if (!in->len) {
		row->run_end = row->cols;
		return true;
	}
	if (!take(in, &run, 2) || run >= RUN_LINK << 1 || !(run & RUN_COLS) ||
	    ((run & RUN_FOREGROUND) && !take(in, &style->foreground, 4)) ||
	    ((run & RUN_BACKGROUND) && !take(in, &style->background, 4)) ||
	    ((run & RUN_UNDERLINE_COLOUR) && !take(in, &style->underline_colour, 4)) ||
	    ((run & RUN_ATTRIBUTES) && !take(in, &style->attributes, 2)) ||
	    ((run & RUN_LINK) && !take(in, link, 4)) || (size_t)link[0] + link[1] > row->links.len)
		return false;
	row->link = (struct bytes){ row->links.ptr + link[0], link[1] };
	row->run_end += run & RUN_COLS;
	return row->run_end <= row->cols;
}

/* The links' bytes are checked once, as hundreds of runs can name the same long one. */
static bool runs_valid(struct row_reader row)
{
	if (!all_printable_ascii(row.links))
		return false;
	while (row.runs.len)
		if (!next_run(&row) || !style_valid(&row.style) ||
		    (row.link.len && !link_has_shape(row.link)))
			return false;
	return true;
}

static bool cells_valid(struct bytes cells, struct bytes glyphs)
{
	if (!glyphs.len)
		return all_printable_ascii(cells);
	for (size_t x = 0; x < cells.len; x++) {
		uint8_t cell = cells.ptr[x];
		size_t len = cell & CELL_LENGTH;

		if (cell >= ' ' && cell <= '~')
			continue;
		if (cell < CELL_GLYPH || len < 2 || len > MIN(glyphs.len, ROW_GLYPH_MAX) ||
		    !(is_common_glyph(glyphs.ptr, len) ||
		      row_text_valid((struct bytes){ glyphs.ptr, len })))
			return false;
		if ((cell & CELL_WIDE) && (++x == cells.len || cells.ptr[x] != CELL_TAIL))
			return false;
		glyphs = bytes_skip(glyphs, len);
	}
	return !glyphs.len;
}

static bool open_cells(struct bytes *in, struct row_reader *row)
{
	struct row_head head;
	struct bytes body;

	if (!row_next(in, &head, &body) || (head.flags & ~(ROW_WRAPPED | ROW_RICH)))
		return false;
	body = bytes_skip(body, sizeof head);
	struct row_layout layout = { .cols = (uint16_t)body.len };
	if ((head.flags & ROW_RICH) && !take(&body, &layout, sizeof layout))
		return false;
	size_t runs_at = (size_t)layout.cols + layout.glyphs_len;
	if (layout.cols > ROW_COLS_MAX || runs_at + layout.runs_len > body.len)
		return false;

	*row = (struct row_reader){
		.wrapped = head.flags & ROW_WRAPPED,
		.cols = layout.cols,
		.text_cols = layout.cols,
		.cells = body.ptr,
		.glyphs = { body.ptr + layout.cols, layout.glyphs_len },
		.runs = { body.ptr + runs_at, layout.runs_len },
		.links = bytes_skip(body, runs_at + layout.runs_len),
	};
	while (!row->wrapped && row->text_cols && row->cells[row->text_cols - 1] == ' ')
		row->text_cols--;
	return cells_valid((struct bytes){ row->cells, row->cols }, row->glyphs);
}

bool row_open(struct bytes *in, struct row_reader *row)
{
	return open_cells(in, row) && runs_valid(*row);
}

bool row_open_text(struct bytes *in, struct row_reader *row)
{
	bool valid = open_cells(in, row);

	row->runs.len = 0;
	return valid;
}

bool row_read(struct row_reader *row, unsigned room, struct row_span *span)
{
	if (row->x >= row->cols)
		return false;
	while (row->run_end <= row->x)
		next_run(row);

	const uint8_t *cell = row->cells + row->x;
	span->style = row->style;
	span->link = row->link;
	span->ascii = *cell < CELL_GLYPH;
	if (span->ascii) {
		unsigned most = MIN(room, row->run_end - row->x);
		unsigned n = row->glyphs.len ? 1 : most;

		while (n < most && cell[n] < CELL_GLYPH)
			n++;
		span->cols = n;
		span->text = (struct bytes){ cell, n };
	} else {
		span->cols = *cell & CELL_WIDE ? 2 : 1;
		span->text = (struct bytes){ row->glyphs.ptr, *cell & CELL_LENGTH };
		row->glyphs = bytes_skip(row->glyphs, span->text.len);
	}
	row->x += span->cols;
	return true;
}
