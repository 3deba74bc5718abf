#include "proto/screen/render.h"

#include <errno.h>
#include <limits.h>

#include "proto/screen/row.h"
#include "proto/screen/screen.h"

struct writer {
	struct buf *out;
	struct render_options options;
	struct rendering *map; /* may be NULL */
	unsigned width;        /* where rows break */
	size_t lines, logical_lines;
	size_t row_start; /* the length of out before the present row */
	/* The line being written. */
	bool open;
	unsigned x;
	struct style style;
	size_t start;      /* the length of out before it */
	size_t keep;       /* the length of out up to the last thing that shows */
	bool keep_styled;  /* whether a style is selected there */
	bool dim;          /* a <dim> is open */
	size_t cursor_len; /* of the last span, if it looks like a cursor that a program drew */
};

static inline void note_row(struct writer *w)
{
	struct rendering *map = w->map;

	if (!map)
		return;
	if (map->count == map->room) {
		map->room = MAX(2 * map->room, 256);
		map->rows = xrealloc(map->rows, map->room * sizeof *map->rows);
	}
	map->rows[map->count++] =
	        (struct render_row){ (uint32_t)w->row_start, (uint32_t)w->logical_lines };
}

static void end_text_line(struct writer *w)
{
	note_row(w);
	/* The blanks at the end of a joined line may fill whole rows. */
	for (size_t i = w->map ? w->map->count : 0; i && w->map->rows[i - 1].at > w->keep; i--)
		w->map->rows[i - 1].at = (uint32_t)w->keep;
	w->out->len = w->keep;
	if (w->keep_styled)
		buf_puts(w->out, "\033[0m");
	if (w->dim)
		buf_puts(w->out, "</dim>");
	buf_byte(w->out, '\n');
	w->lines++;
	w->open = w->keep_styled = w->dim = false;
	w->x = w->cursor_len = 0;
	w->style = (struct style){ 0 };
	w->row_start = w->start = w->keep = w->out->len;
}

static void end_line(struct writer *w)
{
	end_text_line(w);
	w->logical_lines++;
}

/* End a row whose logical line goes on. */
static void wrap(struct writer *w)
{
	if (!w->options.join) {
		end_text_line(w);
		return;
	}
	note_row(w);
	w->x = 0;
	w->row_start = w->out->len;
}

static void insert(struct buf *out, size_t at, const char *text)
{
	struct bytes mark = bytes_of(text);

	buf_reserve(out, mark.len);
	memmove(out->ptr + at + mark.len, out->ptr + at, out->len - at);
	memcpy(out->ptr + at, mark.ptr, mark.len);
	out->len += mark.len;
}

/* Blanks belong to whatever surrounds them, as programs skip cells instead of writing spaces. A
 * program that draws its own cursor shows the first character of a suggestion in inverse. */
static void mark_dim(struct writer *w, struct row_span *span)
{
	bool dim = span->style.attributes & STYLE_DIM;
	size_t blanks = 0, cursor_len = w->cursor_len;

	while (blanks < span->text.len && span->text.ptr[blanks] == ' ')
		blanks++;
	bool shows = blanks < span->text.len;
	bool one_cell = !span->ascii || span->cols == 1;
	w->cursor_len =
	        shows && one_cell && (span->style.attributes & STYLE_INVERSE) ? span->text.len : 0;
	if (!shows || dim == w->dim)
		return;
	w->dim = dim;
	if (!dim) {
		insert(w->out, w->keep, "</dim>");
	} else if (cursor_len) {
		insert(w->out, w->out->len - cursor_len, "<dim>");
	} else {
		buf_add(w->out, span->text.ptr, blanks);
		buf_puts(w->out, "<dim>");
		span->text = bytes_skip(span->text, blanks);
	}
}

static void write_span(struct writer *w, struct row_span *span)
{
	size_t blanks = 0;

	if (w->options.spans) {
		struct render_span head = { span->style, (uint16_t)span->cols,
			                    (uint16_t)span->text.len };

		buf_add(w->out, &head, sizeof head);
	} else if (w->options.mark_dim) {
		mark_dim(w, span);
	} else if (w->options.ansi && !style_equal(&w->style, &span->style)) {
		w->style = span->style;
		style_select(&w->style, w->out);
	}
	buf_add(w->out, span->text.ptr, span->text.len);
	w->x += span->cols;

	if (span->ascii && !style_marks_blanks(w->options.spans ? &span->style : &w->style))
		while (blanks < span->text.len &&
		       span->text.ptr[span->text.len - 1 - blanks] == ' ')
			blanks++;
	if (blanks < span->text.len) {
		w->keep = w->out->len - (w->options.spans ? 0 : blanks);
		w->keep_styled = !style_is_default(&w->style);
	}
}

static bool open_row(const struct writer *w, struct bytes *rows, struct row_reader *row)
{
	bool styled = w->options.ansi || w->options.mark_dim || w->options.spans;

	return styled ? row_open(rows, row) : row_open_text(rows, row);
}

static void write_row(struct writer *w, struct row_reader *row)
{
	struct row_span span;

	while (row_read(row, w->x < w->width ? w->width - w->x : w->width, &span)) {
		if (w->x + span.cols > w->width) {
			if (row->x - span.cols >= row->text_cols)
				break; /* a coloured margin from a wider screen starts no line */
			wrap(w);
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

/* Rows are copied in whole chunks, so there must be room to read and write past their ends. */
enum { CHUNK = 64, SLACK = 2 * CHUNK };

static uint8_t *copy_ascii(uint8_t *to, const uint8_t *cells, size_t cols)
{
	memcpy(to, cells, SLACK);
	for (size_t at = SLACK; at < cols; at += CHUNK)
		memcpy(to + at, cells + at, CHUNK);
	return to + cols;
}

/* Without a branch that depends on the text. NULL if the glyphs run out. */
static uint8_t *copy_mixed(uint8_t *to, const uint8_t *cells, struct row_layout layout)
{
	const uint8_t *glyph = cells + layout.cols, *end = glyph + layout.glyphs_len;

	for (size_t x = 0; x < layout.cols; x++) {
		size_t cell = cells[x], is_glyph = cell >> 7, len = cell & CELL_LENGTH & -is_glyph;

		*to = (uint8_t)cell;
		to += (cell - 1) < CELL_GLYPH - 1;
		memcpy(to, glyph, 16);
		if (UNLIKELY(len > 16))
			memcpy(to, glyph, CHUNK);
		to += len;
		glyph += len;
		if (UNLIKELY(glyph > end))
			return NULL;
	}
	return to;
}

/* Nearly every row is a whole line that fits. Take those off the front, as write_row would. */
static void copy_short_lines(struct writer *w, struct bytes *history)
{
	struct row_head head;
	struct bytes rest = *history, row;

	while (row_next(&rest, &head, &row) && rest.len >= SLACK && !(head.flags & ~ROW_RICH)) {
		struct row_layout layout = { .cols = (uint16_t)(row.len - sizeof head) };
		size_t cells_at = sizeof head + (head.flags ? sizeof layout : 0);

		if (head.flags)
			memcpy(&layout, row.ptr + sizeof head, sizeof layout);
		if (layout.cols > w->width || cells_at + layout.cols + layout.glyphs_len > row.len)
			break;
		if (UNLIKELY(w->out->cap - w->out->len < row.len + SLACK))
			buf_reserve(w->out, row.len + SLACK);
		uint8_t *start = w->out->ptr + w->out->len;
		uint8_t *end = layout.glyphs_len
		                       ? copy_mixed(start, row.ptr + cells_at, layout)
		                       : copy_ascii(start, row.ptr + cells_at, layout.cols);
		if (!end)
			break;
		while (end > start && end[-1] == ' ')
			end--;
		*end++ = '\n';
		note_row(w);
		w->lines++;
		w->logical_lines++;
		w->row_start = w->out->len += (size_t)(end - start);
		*history = rest;
	}
	w->start = w->keep = w->out->len;
}

static bool write_history(struct writer *w, struct bytes history)
{
	for (struct row_reader row; history.len;) {
		if (w->options.unchecked && !w->open)
			copy_short_lines(w, &history);
		if (!open_row(w, &history, &row))
			return false;
		write_row(w, &row);
		if (!row.wrapped)
			end_line(w);
	}
	return true;
}

static bool write_viewport(struct writer *w, struct bytes rows, const struct screen_head *head)
{
	size_t used_len = w->start, used_lines = w->lines;

	for (unsigned y = 0; y < head->rows; y++) {
		struct row_reader row;

		if (!open_row(w, &rows, &row) || row.cols > head->cols)
			return false;
		write_row(w, &row);
		bool blank = w->keep == w->start;
		if (row.wrapped && y + 1 < head->rows)
			wrap(w);
		else
			end_line(w);
		if (!blank && !w->open) {
			used_len = w->out->len;
			used_lines = w->lines;
		}
		if (!blank && w->map)
			w->map->used = w->map->count;
	}
	if (w->options.tail) {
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

static int write_screen(struct writer *w, struct bytes image, struct bytes history)
{
	struct render_options options = w->options;
	struct screen_head head;
	int error = screen_head_read(image, &head);

	if (error)
		return error;
	w->width = options.join && !w->map ? INT_MAX : head.cols;
	w->row_start = w->start = w->keep = w->out->len;
	if (options.history &&
	    !write_history(w, options.tail ? last_logical_lines(history, options.tail) : history))
		return -EBADMSG;
	/* History's last line can continue only on the main screen. */
	if (w->open && (!options.viewport || (head.modes & SCREEN_ALTERNATE)))
		end_line(w);
	else if (w->open)
		wrap(w);
	if (w->map)
		w->map->used = w->map->viewport = w->map->count;
	if (options.viewport && !write_viewport(w, screen_visible_rows(image, &head), &head))
		return -EBADMSG;
	return 0;
}

int screen_render(struct bytes image, struct bytes history, struct render_options options,
                  struct buf *out, size_t *lines_out)
{
	struct writer w = { .out = out, .options = options };
	size_t start = out->len;
	int error = write_screen(&w, image, history);

	if (error) {
		out->len = start;
		return error;
	}
	if (options.tail && w.lines > options.tail) {
		drop_first_lines(out, start, w.lines - options.tail);
		w.lines = options.tail;
	}
	if (lines_out)
		*lines_out = w.lines;
	return 0;
}

void rendering_free(struct rendering *r)
{
	buf_free(&r->text);
	free(r->rows);
	*r = (struct rendering){ 0 };
}

int screen_render_rows(struct bytes image, struct bytes history, struct render_options options,
                       struct rendering *out)
{
	struct writer w = { .out = &out->text, .options = options, .map = out };

	w.options.tail = out->text.len = out->count = 0;
	int error = write_screen(&w, image, history);
	note_row(&w);
	out->count--;
	return error;
}

struct bytes rendering_text(const struct rendering *r, size_t from, size_t to)
{
	return (struct bytes){ buf_bytes(&r->text).ptr + r->rows[from].at,
		               r->rows[to].at - r->rows[from].at };
}

size_t rendering_leading_blanks(const struct rendering *r)
{
	for (size_t row = 0; row < r->count; row++) {
		struct bytes text = rendering_text(r, row, row + 1);

		while (text.len && *text.ptr == ' ')
			text = bytes_skip(text, 1);
		if (text.len > (text.len && *text.ptr == '\n'))
			return row;
	}
	return r->count;
}
