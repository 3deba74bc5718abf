#include "padi/sensors/agents/viewport.h"

#include "proto/lib/hash.h"
#include "proto/lib/utf8.h"
#include "proto/screen/row.h"
#include "proto/screen/screen.h"

enum { NO_BREAK_SPACE = 0xa0 };

static void fill_row(struct viewport_cell *cells, unsigned cols, struct row_reader *row)
{
	struct row_span span;
	bool after_cursor = false;

	for (unsigned x = 0; x < cols && row_read(row, cols - x, &span); x += span.cols) {
		bool faint = span.style.attributes & STYLE_DIM;
		uint32_t code = ' ';

		if (faint && after_cursor)
			cells[x - 1].faint = true;
		after_cursor = span.cols == 1 && span.style.attributes & STYLE_INVERSE;
		if (!span.ascii)
			utf8_decode(span.text, &code);
		for (unsigned i = 0; i < span.cols && x + i < cols; i++) {
			code = span.ascii ? span.text.ptr[i] : i ? 0 : code;
			cells[x + i] = (struct viewport_cell){ code == NO_BREAK_SPACE ? ' ' : code,
				                               faint, span.style.foreground != 0,
				                               span.style.background };
		}
	}
}

int viewport_open(struct bytes image, struct viewport *out)
{
	struct screen_head head;
	struct row_reader row;
	int rc = screen_head_read(image, &head);
	if (rc < 0)
		return rc;

	struct bytes rows = screen_visible_rows(image, &head);
	size_t count = (size_t)head.cols * head.rows;
	*out = (struct viewport){ head.cols,
		                  head.rows,
		                  head.cursor_x,
		                  head.cursor_y,
		                  head.modes & SCREEN_CURSOR_VISIBLE,
		                  head.modes & SCREEN_ALTERNATE,
		                  xcalloc(count, sizeof *out->cells) };
	for (size_t i = 0; i < count; i++)
		out->cells[i].code = ' ';
	for (size_t y = 0; y < head.rows && row_open(&rows, &row); y++)
		fill_row(out->cells + y * head.cols, head.cols, &row);
	return 0;
}

void viewport_free(struct viewport *v)
{
	free(v->cells);
	*v = (struct viewport){ 0 };
}

uint64_t viewport_steady_hash(const struct viewport *v)
{
	size_t count = (size_t)v->cols * (size_t)v->rows;
	AUTO(freep) uint32_t *codes = xcalloc(count + 1, sizeof *codes);

	for (size_t i = 0; i < count; i++) {
		uint32_t code = v->cells[i].code;
		bool is_braille = code >> 8 == 0x28;

		codes[i] =
		        is_braille || code == U'●' || code == U'⏺' || code == U'•' || code == U'◦'
		                ? ' '
		                : code;
	}
	return hash_bytes((struct bytes){ (uint8_t *)codes, count * sizeof *codes });
}

static struct viewport_cell cell_at(const struct viewport *v, int y, int x)
{
	bool inside = y >= 0 && y < v->rows && x >= 0 && x < v->cols;

	return inside ? v->cells[y * v->cols + x] : (struct viewport_cell){ .code = ' ' };
}

uint32_t viewport_code(const struct viewport *v, int y, int x)
{
	return cell_at(v, y, x).code;
}

uint32_t viewport_background(const struct viewport *v, int y, int x)
{
	return cell_at(v, y, x).background;
}

int viewport_skip(const struct viewport *v, int y, int x)
{
	while (x < v->cols && viewport_code(v, y, x) == ' ')
		x++;
	return x;
}

int viewport_last_row(const struct viewport *v)
{
	int y = v->rows - 1;

	while (y > 0 && viewport_skip(v, y, 0) == v->cols)
		y--;
	return y;
}

/* The column after the text, or -1 if the text is not at that position. */
static int match_at(const struct viewport *v, int y, int x, const char *text)
{
	uint32_t code = 0;

	for (struct bytes in = bytes_of(text); in.len; x++) {
		size_t len = utf8_decode(in, &code);

		if (!len || code != viewport_code(v, y, x))
			return -1;
		in = bytes_skip(in, len);
	}
	return x;
}

bool viewport_has_at(const struct viewport *v, int y, int x, const char *text)
{
	return match_at(v, y, x, text) >= 0;
}

bool viewport_row_has(const struct viewport *v, int y, const char *text)
{
	for (int x = 0; x < v->cols; x++)
		if (viewport_has_at(v, y, x, text))
			return true;
	return false;
}
