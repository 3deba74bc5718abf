#include "clients/cli/viewer/picture.h"

#include "clients/cli/text_line.h"

enum { MODE_NUMBER_SYNCHRONIZED = 2026 };

void picture_hold(struct window *w)
{
	if (!w->is_synchronized)
		buf_puts(&w->unwritten, "\33[?2026h");
	w->is_synchronized = true;
}

void picture_release(struct window *w)
{
	if (w->is_synchronized && !modes_is_set(&w->modes, MODE_NUMBER_SYNCHRONIZED))
		buf_puts(&w->unwritten, "\33[?2026l");
	w->is_synchronized = false;
}

static void scroll_own_rows_away(struct window *w)
{
	unsigned count = MIN(w->own_rows + w->pulled_rows, w->rows);

	if (count)
		buf_printf(&w->unwritten, "\33[%uH", w->rows);
	while (count--)
		buf_byte(&w->unwritten, '\n');
	w->own_rows = w->pulled_rows = 0;
}

/* Row by row, as some terminals move a screen that is cleared at once into their scrollback. */
static void erase_rows(struct window *w, unsigned count)
{
	for (unsigned row = w->rows; row > w->rows - MIN(count, w->rows); row--)
		buf_printf(&w->unwritten, "\33[%uH\33[2K", row);
}

void picture_erase(struct window *w, bool expects_next)
{
	window_undo_modes(w);
	w->covered_rows = 0;
	if (!w->shows_terminal)
		return;
	if (expects_next)
		picture_hold(w);
	scroll_own_rows_away(w);
	erase_rows(w, w->rows);
	w->shows_terminal = false;
}

void picture_set_heading(struct window *w, const char *text)
{
	free(w->heading);
	w->heading = xstrdup(text);
}

static void add_heading(struct window *w)
{
	AUTO(text_line_free) struct text_line line = { .limit = w->cols - 1 };
	AUTO(freep) char *text = xasprintf("── %s ", w->heading);

	text_line_add_cut(&line, DIM, text, line.limit);
	text_line_fill(&line, DIM, "─", line.limit);
	window_write(w, bytes_of("\r"));
	window_write(w, text_line_finish(&line));
	window_write(w, bytes_of("\r\n"));
	picture_set_heading(w, NULL);
}

void picture_show(struct window *w, struct bytes data, enum output_kind kind)
{
	window_save_title(w);
	if (kind == SHOW_REPAINT) {
		picture_erase(w, true);
		/* If there was no picture to erase, the repaint scrolls them away. */
		w->own_rows = w->pulled_rows = 0;
		if (w->heading)
			add_heading(w);
	} else if (kind == SHOW_CLIPPED) {
		window_undo_modes(w);
		window_write(w, bytes_of("\33[?1049h"));
		w->covered_rows = 0;
	}
	w->shows_terminal |= !w->modes.alternate;
	window_write(w, data);
	picture_release(w);
}

/* Save the cursor, and end whatever of the program's would bend our text. */
static void begin_note(struct window *w)
{
	if (!modes_at_boundary(&w->modes))
		window_write(w, bytes_of("\30"));
	window_write(w,
	             bytes_of("\33[?2026l\0337\33[?6l\33[?69l\33[r\33[4l\33(B\17\33[m\33]8;;\33\\"
	                      "\33[?7l"));
	erase_rows(w, w->covered_rows);
}

void picture_cover(struct window *w, const struct strv *rows)
{
	unsigned count = (unsigned)MIN(rows->count, w->rows);

	if (!w->shows_terminal && !w->modes.alternate)
		window_write(w, bytes_of("\33[?1049h\33[H"));
	begin_note(w);
	if (!w->modes.alternate && w->own_rows + w->pulled_rows + count > w->rows)
		scroll_own_rows_away(w);
	for (unsigned i = 0; i < count; i++) {
		AUTO(text_line_free) struct text_line line = { .limit = w->cols };

		text_line_add(&line, INVERSE, bytes_of(" "));
		text_line_add_cut(&line, INVERSE, rows->items[i], w->cols);
		text_line_fill(&line, INVERSE, " ", w->cols);
		buf_printf(&w->unwritten, "\33[%uH", w->rows - count + i + 1);
		window_write(w, text_line_finish(&line));
	}
	window_write(w, bytes_of("\0338"));
	w->covered_rows = count;
	picture_release(w);
}

void picture_label(struct window *w, const char *text)
{
	AUTO(text_line_free) struct text_line line = { .limit = w->cols };

	text_line_add(&line, INVERSE, bytes_of(text));
	begin_note(w);
	buf_printf(&w->unwritten, "\33[%u;%uH", w->rows, w->cols - line.cols + 1);
	window_write(w, text_line_finish(&line));
	window_write(w, bytes_of("\0338"));
}

void picture_uncover(struct window *w)
{
	if (!w->covered_rows)
		return;
	begin_note(w);
	window_write(w, bytes_of("\0338"));
	w->covered_rows = 0;
}
