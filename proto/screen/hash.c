/* screen_hash (render.h). It hashes cell by cell, as equal rows can be stored differently. */
#include "proto/screen/render.h"
#include "proto/screen/row.h"
#include "proto/screen/screen.h"

static uint64_t mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 29;
}

static uint64_t mix_span(uint64_t hash, const struct row_span *span, uint64_t position)
{
	const struct style *style = &span->style;
	uint64_t style_hash = mix(mix(0, (uint64_t)style->foreground << 32 | style->background),
	                          (uint64_t)style->underline_colour << 32 |
	                                  (style->attributes & ~STYLE_PROTECTED));
	bool blanks_show = style_marks_blanks(style);

	for (size_t i = 0; i < span->text.len; i++) {
		uint8_t byte = span->text.ptr[i];

		if (byte != ' ' || blanks_show)
			hash = mix(hash + style_hash,
			           (position + (span->ascii ? i : 0)) << 8 | byte);
	}
	return hash;
}

uint64_t screen_hash(struct bytes image)
{
	struct screen_head head;

	if (screen_head_read(image, &head) < 0)
		return 0;
	struct bytes rows = screen_visible_rows(image, &head);
	uint64_t hash = mix(head.modes & SCREEN_CURSOR_VISIBLE,
	                    (uint64_t)head.cols << 48 | (uint64_t)head.rows << 32 |
	                            (uint64_t)head.cursor_x << 16);
	hash = mix(hash, head.cursor_y);

	for (uint64_t y = 0; y < head.rows; y++) {
		struct row_reader row;
		struct row_span span;

		if (!row_open(&rows, &row))
			return 0;
		while (row_read(&row, ROW_COLS_MAX, &span))
			hash = mix_span(hash, &span, y << 16 | (row.x - span.cols));
	}
	return hash ? hash : 1;
}
