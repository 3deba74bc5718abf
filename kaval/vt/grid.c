#include "kaval/vt/grid.h"

#include "proto/screen/screen.h"

void grid_init(struct grid *grid, unsigned cols, unsigned rows)
{
	size_t stride = cols + LINE_SLACK, count = stride * rows;
	/* Not zeroed: pages that no style or glyph reaches are never touched. */
	struct line *window =
	        xrealloc(NULL, 2 * rows * sizeof(struct line) +
	                               count * (sizeof(struct style) + sizeof(struct glyph) + 1));
	struct style *styles = (struct style *)(window + 2 * rows);
	struct glyph *glyphs = (struct glyph *)(styles + count);
	uint8_t *cells = (uint8_t *)(glyphs + count);

	for (size_t y = 0; y < rows; y++)
		window[y] = (struct line){
			.cells = cells + y * stride,
			.styles = styles + y * stride,
			.glyphs = glyphs + y * stride,
		};
	*grid = (struct grid){ .lines = window, .window = window, .cols = cols, .rows = rows };
}

void grid_free(struct grid *grid)
{
	free(grid->window);
	*grid = (struct grid){ 0 };
}

struct line *grid_rotate_up(struct grid *grid, unsigned top, unsigned bottom)
{
	struct line leaving = grid->lines[top];

	if (top == 0 && bottom == grid->rows - 1) {
		if (grid->lines == grid->window + grid->rows)
			grid->lines =
			        memcpy(grid->window, grid->lines, grid->rows * sizeof leaving);
		grid->lines++;
	} else {
		memmove(grid->lines + top, grid->lines + top + 1, (bottom - top) * sizeof leaving);
	}
	grid->lines[bottom] = leaving;
	return grid->lines + bottom;
}

void grid_rotate_up_by(struct grid *grid, unsigned top, unsigned bottom, unsigned n)
{
	struct line *lines = grid->lines + top, fewer[SCREEN_ROWS_MAX / 2];
	unsigned rest = bottom + 1 - top - n;

	if (n == 1) {
		grid_rotate_up(grid, top, bottom);
	} else if (n <= rest) {
		memcpy(fewer, lines, n * sizeof *lines);
		memmove(lines, lines + n, rest * sizeof *lines);
		memcpy(lines + rest, fewer, n * sizeof *lines);
	} else {
		memcpy(fewer, lines + n, rest * sizeof *lines);
		memmove(lines + rest, lines, n * sizeof *lines);
		memcpy(lines, fewer, rest * sizeof *lines);
	}
}

void line_extend(struct line *line, unsigned len)
{
	if (len <= line->len)
		return;
	memset(line->cells + line->len, ' ', len - line->len);
	if (line->styled)
		memset(line->styles + line->len, 0, (len - line->len) * sizeof(struct style));
	line->len = (uint16_t)len;
}

void line_begin_styles(struct line *line)
{
	if (!line->styled)
		memset(line->styles, 0, line->len * sizeof(struct style));
	line->styled = true;
}

static void set_styles(struct line *line, unsigned x, unsigned n, const struct style *style)
{
	struct style *styles = line->styles + x;

	if (!line->styled && style_is_default(style))
		return;
	line_begin_styles(line);
	if (n >= STYLES_BLOCK) {
		styles_fill_blocks(styles, n - STYLES_BLOCK + 1, style);
		styles_fill_blocks(styles + n - STYLES_BLOCK, STYLES_BLOCK, style);
		return;
	}
	while (n--)
		*styles++ = *style;
}

void line_split(struct line *line, unsigned x, const struct style *style)
{
	if (x >= line->len || line->cells[x] != CELL_TAIL)
		return;
	line->cells[x - 1] = line->cells[x] = ' ';
	set_styles(line, x - 1, 2, style);
}

void line_claim(struct line *line, unsigned x, unsigned n, const struct style *style)
{
	line_extend(line, x);
	if (line->has_glyphs) {
		line_split(line, x, style);
		line_split(line, x + n, style);
	}
	set_styles(line, x, n, style);
	line->len = (uint16_t)MAX(line->len, x + n);
}

void line_adopt(struct line *line, unsigned from, unsigned to, const struct style *style)
{
	line_extend(line, from);
	if (to < line->len && line->cells[to] == CELL_TAIL)
		line->cells[to++] = ' ';
	set_styles(line, from, to - from, style);
	line->len = (uint16_t)MAX(line->len, to);
	line->has_glyphs = true;
}

void line_put_ascii(struct line *line, unsigned x, struct bytes text, const struct style *style)
{
	line_claim(line, x, (unsigned)text.len, style);
	memcpy(line->cells + x, text.ptr, text.len);
}

void line_put_glyph(struct line *line, unsigned x, struct bytes text, unsigned width,
                    const struct style *style)
{
	line_claim(line, x, width, style);
	line->cells[x] = glyph_cell(width, text.len);
	if (width == 2)
		line->cells[x + 1] = CELL_TAIL;
	memcpy(line->glyphs[x].bytes, text.ptr, text.len);
	line->has_glyphs = true;
}

void line_put_copies(struct line *line, unsigned x, struct bytes text, unsigned width, unsigned n,
                     const struct style *style)
{
	struct glyph glyph = { 0 };

	line_claim(line, x, n * width, style);
	if (text.len == 1) {
		memset(line->cells + x, *text.ptr, n);
		return;
	}
	memcpy(glyph.bytes, text.ptr, text.len);
	for (; n--; x += width) {
		line->cells[x + width - 1] = CELL_TAIL;
		line->cells[x] = glyph_cell(width, text.len);
		line->glyphs[x] = glyph;
	}
	line->has_glyphs = true;
}

void line_erase(struct line *line, unsigned from, unsigned to, const struct style *style)
{
	if (from >= to)
		return;
	if (to < line->len || line->wrapped || !style_is_default(style)) {
		line_claim(line, from, to - from, style);
		memset(line->cells + from, ' ', to - from);
	} else if (from == 0) {
		line_clear(line);
	} else {
		line_split(line, from, style);
		line->len = (uint16_t)MIN(line->len, from);
	}
}

void line_copy(struct line *to, unsigned to_x, struct line *from, unsigned from_x, unsigned n,
               const struct style *style)
{
	/* Past the end of both the source and the target, blanks would replace blanks. */
	unsigned from_used = from->len - MIN(from->len, from_x),
	         to_used = to->len - MIN(to->len, to_x);

	if (!to->wrapped)
		n = MIN(n, MAX(from_used, to_used));
	if (!n)
		return;
	line_extend(from, from_x + n);
	line_extend(to, to_x + n);
	line_split(from, from_x, style);
	line_split(from, from_x + n, style);
	/* Within one line, these two edges may lie in what is yet to be copied. */
	bool cuts_left = to->cells[to_x] == CELL_TAIL;
	bool cuts_right = to_x + n < to->len && to->cells[to_x + n] == CELL_TAIL;

	memmove(to->cells + to_x, from->cells + from_x, n);
	if (from->styled || to->styled) {
		line_begin_styles(from);
		line_begin_styles(to);
		memmove(to->styles + to_x, from->styles + from_x, n * sizeof(struct style));
	}
	if (from->has_glyphs) {
		memmove(to->glyphs + to_x, from->glyphs + from_x, n * sizeof(struct glyph));
		to->has_glyphs = true;
	}
	if (cuts_left) {
		to->cells[to_x - 1] = ' ';
		set_styles(to, to_x - 1, 1, style);
	}
	if (cuts_right) {
		to->cells[to_x + n] = ' ';
		set_styles(to, to_x + n, 1, style);
	}
}
