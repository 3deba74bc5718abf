#include "clients/cli/views/frame.h"

#include "clients/cli/viewer/picture.h"

void frame_forget(struct frame *f)
{
	for (unsigned y = 0; y < f->rows; y++) {
		text_line_free(&f->lines[y]);
		buf_free(&f->written[y]);
	}
	free(f->lines);
	free(f->written);
	buf_free(&f->written_cursor);
	text_line_free(&f->outside);
	*f = (struct frame){ 0 };
}

/* Wrapping is off, so that no disagreement about a character's width can scroll the screen. */
void frame_enter(struct frame *f, struct window *w, bool reports_mouse)
{
	frame_forget(f);
	window_undo_modes(w);
	window_write(w, bytes_of("\33[?1049h\33[?7l\33[?25l"));
	if (reports_mouse)
		window_write(w, bytes_of("\33[?1000h\33[?1006h"));
}

struct text_line *frame_clear_line(struct frame *f, unsigned y)
{
	struct text_line *line = y < f->rows ? &f->lines[y] : &f->outside;

	*line = (struct text_line){ .limit = f->cols, .bytes = line->bytes };
	line->bytes.len = 0;
	return line;
}

void frame_begin(struct frame *f, const struct window *w)
{
	if (f->cols != w->cols || f->rows != w->rows) {
		frame_forget(f);
		f->cols = w->cols;
		f->rows = w->rows;
		f->lines = xcalloc(f->rows, sizeof *f->lines);
		f->written = xcalloc(f->rows, sizeof *f->written);
	}
	f->is_light = probe_is_light(&w->keyboard.probe);
	f->has_cursor = false;
	for (unsigned y = 0; y < f->rows; y++)
		frame_clear_line(f, y);
}

struct text_line *frame_line(struct frame *f, unsigned y)
{
	return y < f->rows ? &f->lines[y] : frame_clear_line(f, y);
}

void frame_put_cursor(struct frame *f, unsigned y)
{
	f->has_cursor = y < f->rows;
	f->cursor_x = frame_line(f, y)->cols;
	f->cursor_y = y;
}

/* Append the text, unless it is what was last written and need not be repeated. */
static void add_if_new(struct buf *written, struct bytes text, bool repeats, struct buf *out)
{
	if (!repeats && bytes_equal(buf_bytes(written), text))
		return;
	written->len = 0;
	buf_add(written, text.ptr, text.len);
	buf_add(out, text.ptr, text.len);
}

void frame_end(struct frame *f, struct window *w)
{
	AUTO(buf_free) struct buf out = { 0 }, text = { 0 };

	for (unsigned y = 0; y < f->rows; y++) {
		struct bytes line = text_line_finish(&f->lines[y]);

		text.len = 0;
		buf_printf(&text, "\33[%uH\33[K", y + 1);
		buf_add(&text, line.ptr, line.len);
		add_if_new(&f->written[y], buf_bytes(&text), false, &out);
	}
	text.len = 0;
	if (f->has_cursor)
		buf_printf(&text, "\33[%u;%uH\33[?25h", f->cursor_y + 1, f->cursor_x + 1);
	else
		buf_puts(&text, "\33[?25l");
	add_if_new(&f->written_cursor, buf_bytes(&text), out.len, &out);
	if (!out.len)
		return;
	picture_hold(w);
	window_write(w, buf_bytes(&out));
	picture_release(w);
}
