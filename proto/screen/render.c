#include "proto/screen/render.h"

#include <errno.h>
#include <limits.h>

#include "proto/screen/row.h"
#include "proto/screen/screen.h"

struct writer {
	struct buf *out;
	bool ansi;
	unsigned width; /* where lines break */
	size_t lines;
	/* The line being written. */
	bool open;
	unsigned x;
	struct style style;
	size_t start;     /* the length of out before it */
	size_t keep;      /* the length of out up to the last thing that shows */
	bool keep_styled; /* whether a style is selected there */
};

static void end_line(struct writer *w)
{
	w->out->len = w->keep;
	if (w->keep_styled)
		buf_puts(w->out, "\033[0m");
	buf_byte(w->out, '\n');
	w->lines++;
	w->open = w->keep_styled = false;
	w->x = 0;
	w->style = (struct style){ 0 };
	w->start = w->keep = w->out->len;
}

static void write_span(struct writer *w, struct row_span *span)
{
	size_t blanks = 0;

	if (w->ansi && !style_equal(&w->style, &span->style)) {
		w->style = span->style;
		style_select(&w->style, w->out);
	}
	buf_add(w->out, span->text.ptr, span->text.len);
	w->x += span->cols;

	if (span->ascii && !style_marks_blanks(&w->style))
		while (blanks < span->text.len &&
		       span->text.ptr[span->text.len - 1 - blanks] == ' ')
			blanks++;
	if (blanks < span->text.len) {
		w->keep = w->out->len - blanks;
		w->keep_styled = !style_is_default(&w->style);
	}
}

static bool open_row(const struct writer *w, struct bytes *rows, struct row_reader *row)
{
	return w->ansi ? row_open(rows, row) : row_open_text(rows, row);
}

static void write_row(struct writer *w, struct row_reader *row)
{
	struct row_span span;

	while (row_read(row, w->x < w->width ? w->width - w->x : w->width, &span)) {
		if (w->x + span.cols > w->width) {
			if (row->x - span.cols >= row->text_cols)
				break; /* a coloured margin from a wider screen starts no line */
			end_line(w);
		}
		write_span(w, &span);
	}
	w->open = true;
}

/* Drop all but the last keep logical lines, reading only the heads of rows. */
static struct bytes last_logical_lines(struct bytes history, size_t keep)
{
	struct row_head head;
	struct bytes row;
	size_t lines = 0;

	for (struct bytes in = history; row_next(&in, &head, &row);)
		lines += !(head.flags & ROW_WRAPPED);
	while (lines > keep && row_next(&history, &head, &row))
		lines -= !(head.flags & ROW_WRAPPED);
	return history;
}

static bool write_history(struct writer *w, struct bytes history)
{
	for (struct row_reader row; history.len;) {
		if (!open_row(w, &history, &row))
			return false;
		write_row(w, &row);
		if (!row.wrapped)
			end_line(w);
	}
	return true;
}

static bool write_viewport(struct writer *w, struct bytes rows, const struct screen_head *head,
                           struct render_options options)
{
	size_t used_len = w->start, used_lines = w->lines;

	for (unsigned y = 0; y < head->rows; y++) {
		struct row_reader row;

		if (!open_row(w, &rows, &row) || row.cols > head->cols)
			return false;
		write_row(w, &row);
		if (options.join && row.wrapped && y + 1 < head->rows)
			continue;
		bool blank = w->keep == w->start;
		end_line(w);
		if (!blank) {
			used_len = w->out->len;
			used_lines = w->lines;
		}
	}
	if (options.tail) {
		w->out->len = used_len;
		w->lines = used_lines;
	}
	return true;
}

static void drop_first_lines(struct buf *out, size_t start, size_t lines)
{
	uint8_t *from = out->ptr + start, *end = out->ptr + out->len;

	while (lines--)
		from = (uint8_t *)rawmemchr(from, '\n') + 1;
	memmove(out->ptr + start, from, (size_t)(end - from));
	out->len = start + (size_t)(end - from);
}

static bool write_screen(struct writer *w, struct bytes image, const struct screen_head *head,
                         struct bytes history, struct render_options options)
{
	if (options.history) {
		if (!write_history(w, options.tail ? last_logical_lines(history, options.tail)
		                                   : history))
			return false;
		/* History runs on into the main screen only. */
		if (w->open &&
		    (!options.join || !options.viewport || (head->modes & SCREEN_ALTERNATE)))
			end_line(w);
	}
	return !options.viewport ||
	       write_viewport(w, screen_visible_rows(image, head), head, options);
}

int screen_render(struct bytes image, struct bytes history, struct render_options options,
                  struct buf *out, size_t *lines_out)
{
	struct screen_head head;
	size_t start = out->len;
	int error = screen_head_read(image, &head);

	if (error)
		return error;
	struct writer w = {
		.out = out,
		.ansi = options.ansi,
		.width = options.join ? INT_MAX : head.cols,
		.start = start,
		.keep = start,
	};
	if (!write_screen(&w, image, &head, history, options)) {
		out->len = start;
		return -EBADMSG;
	}
	if (options.tail && w.lines > options.tail) {
		drop_first_lines(out, start, w.lines - options.tail);
		w.lines = options.tail;
	}
	if (lines_out)
		*lines_out = w.lines;
	return 0;
}
