#include "clients/common/cell_grid.h"

#include "proto/screen/row.h"
#include "proto/screen/screen.h"

enum span_field { TEXT, COLS, FOREGROUND, BACKGROUND, UNDERLINE_COLOUR, ATTRIBUTES };

void cell_grid_free(struct cell_grid *g)
{
	free(g->cells);
	msgpack_unpacked_destroy(&g->source);
	*g = (struct cell_grid){ 0 };
}

static int64_t field(value *span, enum span_field which)
{
	return value_int(value_at(span, which), NULL, 0);
}

static bool is_ascii(struct bytes text)
{
	while (text.len && *text.ptr < 0x80)
		text = bytes_skip(text, 1);
	return !text.len;
}

/* Fill cells from *x on. Attributes that a newer padi knows are left out. */
static bool read_span(value *span, struct cell *row, unsigned width, unsigned *x)
{
	struct bytes text = value_bytes(value_at(span, TEXT), NULL);
	int64_t cols = field(span, COLS);
	struct style style = {
		.foreground = (uint32_t)field(span, FOREGROUND),
		.background = (uint32_t)field(span, BACKGROUND),
		.underline_colour = (uint32_t)field(span, UNDERLINE_COLOUR),
		.attributes = (uint16_t)(field(span, ATTRIBUTES) & STYLE_ATTRIBUTES),
	};
	bool ascii = is_ascii(text);

	if (cols < 1 || cols > width - *x || !style_valid(&style) || !row_text_valid(text) ||
	    (ascii ? text.len != (size_t)cols : cols > 2 || text.len > ROW_GLYPH_MAX))
		return false;
	for (unsigned i = 0; i < cols; i++) {
		struct cell *cell = &row[(*x)++];

		cell->style = style;
		if (ascii && text.ptr[i] != ' ')
			*cell = (struct cell){ { text.ptr + i, 1 }, style, 1 };
		else if (!ascii && i == 0)
			*cell = (struct cell){ text, style, (unsigned)cols };
	}
	return true;
}

static void read_cursor(value *cursor, struct cell_grid *out)
{
	int64_t x = value_int(cursor, "x", -1), y = value_int(cursor, "y", -1);

	out->has_cursor = x >= 0 && x < out->cols && y >= 0 && y < out->rows;
	if (!out->has_cursor)
		return;
	out->cursor_y = (unsigned)y;
	out->cursor_x = (unsigned)x;
	out->cursor_x -= x && cell_grid_at(out, out->cursor_x - 1, out->cursor_y)->cols == 2;
}

int cell_grid_from_value(value *screen, struct cell_grid *out, struct error *err)
{
	value *rows = value_get(screen, "cells");
	int64_t cols = value_int(screen, "cols", 0);

	if (cols < SCREEN_COLS_MIN || cols > SCREEN_COLS_MAX || !value_count(rows) ||
	    value_count(rows) > SCREEN_ROWS_MAX)
		return FAIL(err, ERR_BAD_INPUT,
		            "the input needs %d to %d cols, and 1 to %d rows of cells",
		            SCREEN_COLS_MIN, SCREEN_COLS_MAX, SCREEN_ROWS_MAX);

	out->cols = (unsigned)cols;
	out->rows = (unsigned)value_count(rows);
	out->cells = xcalloc((size_t)out->cols * out->rows, sizeof *out->cells);
	for (unsigned y = 0; y < out->rows; y++) {
		value *spans = value_at(rows, y);

		for (unsigned i = 0, x = 0; i < value_count(spans); i++)
			if (!read_span(value_at(spans, i), cell_grid_at(out, 0, y), out->cols, &x))
				return FAIL(err, ERR_BAD_INPUT, "span %u of row %u is malformed", i,
				            y);
	}
	read_cursor(value_get(screen, "cursor"), out);
	return 0;
}

int cell_grid_read(struct bytes input, struct cell_grid *out, struct error *err)
{
	value *screen = value_unpack(input, &out->source);

	if (!screen)
		return FAIL(err, ERR_BAD_INPUT, "the input is not one MessagePack value");
	return cell_grid_from_value(screen, out, err);
}
