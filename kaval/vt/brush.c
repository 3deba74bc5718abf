#include "kaval/vt/brush.h"

#include "kaval/vt/unicode.h"
#include "proto/lib/utf8.h"

/* A link is written out for each stretch of cells that has it, so a few kilobytes of output could
 * make gigabytes of paint. Past this much in the history, or in one screen, text goes unlinked. */
enum { LINK_BYTES_MAX = 8 * MIB };

void brush_select(struct brush *brush, struct style style, struct bytes link)
{
	uint16_t protection = style.attributes & STYLE_PROTECTED;

	style.link = 0;
	if (protection != (brush->style.attributes & STYLE_PROTECTED)) {
		buf_puts(brush->out, protection ? "\033[1\"q" : "\033[0\"q");
		brush->style.attributes ^= STYLE_PROTECTED;
	}
	if (!style_equal(&style, &brush->style)) {
		style_select(&style, brush->out);
		brush->style = style;
	}
	if (brush->link_bytes > LINK_BYTES_MAX)
		link.len = 0;
	if (!bytes_equal(link, brush->link)) {
		brush->link_bytes += link.len;
		buf_puts(brush->out, link.len ? "\033]8;" : "\033]8;;");
		buf_add(brush->out, link.ptr, link.len);
		buf_puts(brush->out, "\033\\");
	}
	brush->link = link;
}

void brush_reset(struct brush *brush)
{
	brush_select(brush, (struct style){ 0 }, bytes_of(""));
}

void brush_move(struct brush *brush, unsigned x, unsigned y)
{
	buf_printf(brush->out, "\033[%u;%uH", y + 1, x + 1);
	brush->x = x;
	brush->cluster.len = 0;
}

static bool would_join(const struct brush *brush, const struct row_span *span)
{
	uint32_t first;

	return brush->cluster.len && !span->ascii && utf8_decode(span->text, &first) &&
	       unicode_join(brush->cluster, first) != UNICODE_APART;
}

/* Go on to the next row without ending the line, by a filler that does not fit on this one. */
static void force_wrap(struct brush *brush)
{
	brush_reset(brush);
	buf_puts(brush->out, brush->x < brush->cols ? "\u3000\r\033[2X" : " \r\033[X");
	brush->x = 0;
	brush->cluster.len = 0;
	brush->tinted = false;
}

static void write_span(struct brush *brush, const struct row_span *span)
{
	bool wraps = brush->x + span->cols > brush->cols;

	/* Clusters that the program set side by side stay apart. */
	if (would_join(brush, span)) {
		if (wraps)
			force_wrap(brush);
		else
			buf_printf(brush->out, "\033[%uG", brush->x + 1);
	}
	brush_select(brush, span->style, span->link);
	buf_add(brush->out, span->text.ptr, span->text.len);
	if (wraps) {
		brush->x = 0;
		brush->tinted = span->style.background;
	}
	brush->x += span->cols;
	brush->cluster = (struct bytes){ span->text.ptr, span->ascii ? 0 : span->text.len };
}

static void write_row(struct brush *brush, struct row_reader *row)
{
	unsigned cols = brush->cols;
	struct row_span span;

	while (row_read(row, brush->x < cols ? cols - brush->x : cols, &span)) {
		if (brush->x + span.cols > cols && row->x - span.cols >= row->text_cols &&
		    row->x > span.cols)
			break; /* a coloured margin from a wider screen starts no row */
		write_span(brush, &span);
	}
}

static void end_line(struct brush *brush, const char *ending)
{
	brush_reset(brush);
	if (brush->tinted && brush->x < brush->cols)
		buf_puts(brush->out, "\033[K");
	buf_puts(brush->out, ending);
	brush->x = 0;
	brush->cluster.len = 0;
	brush->tinted = false;
}

/* Before a row that continues a line: see that it starts a row in the terminal too. */
static void wrap_for(struct brush *brush, struct row_reader row)
{
	struct row_span first;

	if (brush->x + 1 >= brush->cols &&
	    (!row.text_cols || !row_read(&row, 1, &first) || brush->x + first.cols <= brush->cols))
		force_wrap(brush);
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

bool brush_history(struct brush *brush, struct bytes rows)
{
	/* That line has the screen's width, and must keep its breaks to meet the screen's first
	 * row. */
	size_t open_len = open_line_len(rows);
	struct row_reader row;

	for (size_t left = rows.len; row_open(&rows, &row); left = rows.len) {
		if (left < open_len)
			wrap_for(brush, row);
		write_row(brush, &row);
		if (!row.wrapped)
			end_line(brush, "\r\n");
	}
	return brush->x;
}

void brush_screen(struct brush *brush, const struct vt *vt, const struct grid *grid, bool continued)
{
	AUTO(buf_free) struct buf encoded = { 0 };
	struct row_reader row;

	brush->link_bytes = 0;
	lines_encode(vt, grid->lines, grid->rows, &encoded);
	if (continued && brush->x + 1 < brush->cols) {
		end_line(brush, "\r\n");
		continued = false;
	}
	for (struct bytes rows = buf_bytes(&encoded); row_open(&rows, &row);) {
		if (continued)
			wrap_for(brush, row);
		write_row(brush, &row);
		continued = row.wrapped;
		if (!continued)
			end_line(brush, rows.len ? "\r\n" : "");
	}
	brush->link_bytes = 0;
}

void brush_cells(struct brush *brush, const struct vt *vt, const struct line *line, unsigned from,
                 unsigned to)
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
		write_span(brush, &span);
		x += span.cols;
	}
}
