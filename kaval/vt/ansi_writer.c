#include "kaval/vt/ansi_writer.h"

#include "kaval/vt/unicode.h"
#include "proto/lib/utf8.h"

/* A link is written out for each stretch of cells that has it, so a few kilobytes of output could
 * make gigabytes of paint. Past this much in the history, or in one screen, text goes unlinked. */
enum { LINK_BYTES_MAX = 8 * MIB };

void ansi_writer_select(struct ansi_writer *w, struct style style, struct bytes link)
{
	uint16_t protection = style.attributes & STYLE_PROTECTED;

	style.link = 0;
	if (protection != (w->style.attributes & STYLE_PROTECTED)) {
		buf_puts(w->out, protection ? "\033[1\"q" : "\033[0\"q");
		w->style.attributes ^= STYLE_PROTECTED;
	}
	if (!style_equal(&style, &w->style)) {
		style_select(&style, w->out);
		w->style = style;
	}
	if (w->link_bytes > LINK_BYTES_MAX)
		link.len = 0;
	if (!bytes_equal(link, w->link)) {
		w->link_bytes += link.len;
		buf_puts(w->out, link.len ? "\033]8;" : "\033]8;;");
		buf_add(w->out, link.ptr, link.len);
		buf_puts(w->out, "\033\\");
	}
	w->link = link;
}

void ansi_writer_reset(struct ansi_writer *w)
{
	ansi_writer_select(w, (struct style){ 0 }, bytes_of(""));
}

void ansi_writer_move(struct ansi_writer *w, unsigned x, unsigned y)
{
	buf_printf(w->out, "\033[%u;%uH", y + 1, x + 1);
	w->x = x;
	w->cluster.len = 0;
}

static bool would_join(const struct ansi_writer *w, const struct row_span *span)
{
	uint32_t first;

	return w->cluster.len && !span->ascii && utf8_decode(span->text, &first) &&
	       unicode_join(w->cluster, first) != UNICODE_APART;
}

/* Go on to the next row without ending the line, by a filler that does not fit on this one. */
static void force_wrap(struct ansi_writer *w)
{
	ansi_writer_reset(w);
	buf_puts(w->out, w->x < w->cols ? "\u3000\r\033[2X" : " \r\033[X");
	w->x = 0;
	w->cluster.len = 0;
	w->tinted = false;
}

static void write_span(struct ansi_writer *w, const struct row_span *span)
{
	bool wraps = w->x + span->cols > w->cols;

	/* Clusters that the program set side by side stay apart. */
	if (would_join(w, span)) {
		if (wraps)
			force_wrap(w);
		else
			buf_printf(w->out, "\033[%uG", w->x + 1);
	}
	ansi_writer_select(w, span->style, span->link);
	buf_add(w->out, span->text.ptr, span->text.len);
	if (wraps) {
		w->x = 0;
		w->tinted = span->style.background;
	}
	w->x += span->cols;
	w->cluster = (struct bytes){ span->text.ptr, span->ascii ? 0 : span->text.len };
}

static void write_row(struct ansi_writer *w, struct row_reader *row)
{
	unsigned cols = w->cols;
	struct row_span span;

	while (row_read(row, w->x < cols ? cols - w->x : cols, &span)) {
		if (w->x + span.cols > cols && row->x - span.cols >= row->text_cols &&
		    row->x > span.cols)
			break; /* a coloured margin from a wider screen starts no row */
		write_span(w, &span);
	}
}

static void end_line(struct ansi_writer *w, const char *ending)
{
	ansi_writer_reset(w);
	if (w->tinted && w->x < w->cols)
		buf_puts(w->out, "\033[K");
	buf_puts(w->out, ending);
	w->x = 0;
	w->cluster.len = 0;
	w->tinted = false;
}

/* Before a row that continues a line: see that it starts a row in the terminal too. */
static void wrap_for(struct ansi_writer *w, struct row_reader row)
{
	struct row_span first;

	if (w->x + 1 >= w->cols &&
	    (!row.text_cols || !row_read(&row, 1, &first) || w->x + first.cols <= w->cols))
		force_wrap(w);
}

/* The length of the logical line that is not ended. */
static size_t open_line_len(struct bytes rows)
{
	size_t len = rows.len;
	struct row_head head;

	for (struct bytes row; row_next(&rows, &head, &row);)
		len = head.flags & ROW_WRAPPED ? len : rows.len;
	return len;
}

bool ansi_writer_history(struct ansi_writer *w, struct bytes rows)
{
	/* That line has the screen's width, and must keep its breaks to meet the screen's first
	 * row. */
	size_t open_len = open_line_len(rows);
	struct row_reader row;

	for (size_t left = rows.len; row_open(&rows, &row); left = rows.len) {
		if (left < open_len)
			wrap_for(w, row);
		write_row(w, &row);
		if (!row.wrapped)
			end_line(w, "\r\n");
	}
	return w->x;
}

void ansi_writer_screen(struct ansi_writer *w, const struct vt *vt, const struct grid *grid,
                        bool continued)
{
	AUTO(buf_free) struct buf encoded = { 0 };
	struct row_reader row;

	w->link_bytes = 0;
	lines_encode(vt, grid->lines, grid->rows, &encoded);
	if (continued && w->x + 1 < w->cols) {
		end_line(w, "\r\n");
		continued = false;
	}
	for (struct bytes rows = buf_bytes(&encoded); row_open(&rows, &row);) {
		if (continued)
			wrap_for(w, row);
		write_row(w, &row);
		continued = row.wrapped;
		if (!continued)
			end_line(w, rows.len ? "\r\n" : "");
	}
	w->link_bytes = 0;
}

void ansi_writer_cells(struct ansi_writer *w, const struct vt *vt, const struct line *line,
                       unsigned from, unsigned to)
{
	for (unsigned x = from; x < to;) {
		struct row_span span = { .text = bytes_of(" "),
			                 .style = line_style(line, x),
			                 .cols = 1 };

		if (line_start_of(line, x) == x && x + line_width(line, x) <= to) {
			span.text = line_text(line, x);
			span.cols = line_width(line, x);
		}
		span.ascii = span.text.len == 1;
		span.link = link_text(vt, span.style.link);
		write_span(w, &span);
		x += span.cols;
	}
}
