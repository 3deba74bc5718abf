#include "padi/sensors/agents/screen_text.h"

#include "proto/lib/utf8.h"

static void add_code(struct screen_text *s, uint32_t code, uint8_t style)
{
	size_t len = utf8_encode(code, buf_reserve(&s->text, UTF8_MAX));

	s->text.len += len;
	while (len--)
		buf_byte(&s->styles, style);
}

static void add_row(struct screen_text *s, const struct viewport *v, int y)
{
	const struct viewport_cell *cells = v->cells + (size_t)y * (size_t)v->cols;
	int cursor_x = y == v->cursor_y ? MIN(v->cursor_x, v->cols) : -1, end = v->cols;

	while (end > MAX(cursor_x, 0) && cells[end - 1].code == ' ')
		end--;
	for (int x = 0; x <= end; x++) {
		if (x == cursor_x)
			s->subject.cursor = s->text.len;
		if (x < end && cells[x].code)
			add_code(s, cells[x].code,
			         (cells[x].faint ? REGEX_STYLE_DIM : 0) |
			                 (cells[x].is_colored ? REGEX_STYLE_COLORED : 0));
	}
}

void screen_text_make(const struct viewport *v, struct screen_text *out)
{
	int last = viewport_last_row(v), end = MIN(MAX(last, v->cursor_y), v->rows - 1);

	out->row_starts = xcalloc((size_t)end + 2, sizeof *out->row_starts);
	for (int y = 0; y <= end; y++) {
		if (y)
			add_code(out, '\n', 0);
		out->row_starts[y] = out->text.len;
		add_row(out, v, y);
	}
	out->subject.text = buf_bytes(&out->text);
	out->subject.is_cursor_visible = v->cursor_visible;
	out->subject.styles = out->styles.ptr;
	out->subject.row_starts = out->row_starts;
	out->subject.rows = (size_t)last + 1;
}

void screen_text_free(struct screen_text *s)
{
	buf_free(&s->text);
	buf_free(&s->styles);
	free(s->row_starts);
}

int screen_text_row(const struct screen_text *s, size_t offset)
{
	size_t y = 0;

	while (y + 1 < s->subject.rows && s->row_starts[y + 1] <= offset)
		y++;
	return (int)y;
}

void screen_text_copy(struct bytes text, struct regex_span span, char *out, size_t size)
{
	struct bytes in = { text.ptr + span.start, span.end - span.start };
	AUTO(buf_free) struct buf words = { 0 };
	bool after_gap = false;

	for (size_t len; in.len; in = bytes_skip(in, len)) {
		uint32_t code = ' ';

		len = MAX(utf8_decode(in, &code), 1);
		if (code == ' ' || code == '\n' || code == U'│' || code == U'┃') {
			after_gap = true;
			continue;
		}
		if (after_gap)
			buf_byte(&words, ' ');
		after_gap = false;
		buf_add(&words, in.ptr, len);
	}
	text_set_line(out, size, buf_bytes(&words));
}
