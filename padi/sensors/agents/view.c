#include "padi/sensors/agents/view.h"

#include <errno.h>

#include "proto/lib/utf8.h"
#include "proto/screen/row.h"

enum { NO_BREAK_SPACE = 0xa0 };

static void fill_row(struct view_cell *cells, unsigned cols, struct row_reader *row)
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
			cells[x + i] =
			        (struct view_cell){ code == NO_BREAK_SPACE ? ' ' : code, faint };
		}
	}
}

int view_open(struct bytes image, struct view *out)
{
	struct screen_head head;
	struct row_reader row;
	int rc = screen_head_read(image, &head);
	if (rc < 0)
		return rc;

	struct bytes rows = screen_visible_rows(image, &head);
	size_t count = (size_t)head.cols * head.rows;
	*out = (struct view){ head.cols,
		              head.rows,
		              head.cursor_x,
		              head.cursor_y,
		              head.modes & SCREEN_CURSOR_VISIBLE,
		              xcalloc(count, sizeof *out->cells) };
	for (size_t i = 0; i < count; i++)
		out->cells[i].code = ' ';
	for (size_t y = 0; y < head.rows && row_open(&rows, &row); y++)
		fill_row(out->cells + y * head.cols, head.cols, &row);
	return 0;
}

void view_free(struct view *v)
{
	free(v->cells);
	*v = (struct view){ 0 };
}

static struct view_cell cell_at(const struct view *v, int y, int x)
{
	bool inside = y >= 0 && y < v->rows && x >= 0 && x < v->cols;

	return inside ? v->cells[y * v->cols + x] : (struct view_cell){ .code = ' ' };
}

uint32_t view_code(const struct view *v, int y, int x)
{
	return cell_at(v, y, x).code;
}

int view_skip(const struct view *v, int y, int x)
{
	while (x < v->cols && view_code(v, y, x) == ' ')
		x++;
	return x;
}

/* The column after text, or -1 if it is not there. */
static int match_at(const struct view *v, int y, int x, const char *text)
{
	uint32_t code = 0;

	for (struct bytes in = bytes_of(text); in.len; x++) {
		size_t len = utf8_decode(in, &code);

		if (!len || code != view_code(v, y, x))
			return -1;
		in = bytes_skip(in, len);
	}
	return x;
}

bool view_has_at(const struct view *v, int y, int x, const char *text)
{
	return match_at(v, y, x, text) >= 0;
}

bool view_row_has(const struct view *v, int y, const char *text)
{
	for (int x = 0; x < v->cols; x++)
		if (view_has_at(v, y, x, text))
			return true;
	return false;
}

static bool is_border(uint32_t code)
{
	return code == U'│';
}

bool view_is_written(const struct view *v, int y, int from, int to)
{
	for (int x = from; x < to; x++) {
		struct view_cell cell = cell_at(v, y, x);

		if (cell.code > ' ' && !cell.faint && !is_border(cell.code))
			return true;
	}
	return false;
}

void view_words(const struct view *v, int y, int from, int to, struct buf *out)
{
	bool apart = true;

	for (int x = from; x < to; x++) {
		uint32_t code = view_code(v, y, x);

		if (code == ' ' || is_border(code)) {
			apart = true;
		} else if (code) {
			if (apart)
				buf_byte(out, ' ');
			apart = false;
			uint8_t *end = buf_reserve(out, UTF8_MAX);
			out->len += utf8_encode(code, end);
		}
	}
}

enum agent_box view_box(const struct view *v, const char *const *prompts, const char *placeholder)
{
	for (int y = v->cursor_y; y >= 0; y--) {
		for (const char *const *prompt = prompts; *prompt; prompt++) {
			int x = match_at(v, y, 0, *prompt);

			if (x < 0 || v->cursor_x < x)
				continue;
			if (y < v->cursor_y || v->cursor_x > x)
				return AGENT_BOX_DRAFT;
			if (placeholder && view_has_at(v, y, view_skip(v, y, x), placeholder))
				return AGENT_BOX_EMPTY;
			return view_is_written(v, y, x, v->cols) ? AGENT_BOX_DRAFT
			                                         : AGENT_BOX_EMPTY;
		}
		if (view_is_written(v, y, 0, 2))
			break;
	}
	return AGENT_BOX_UNKNOWN;
}
