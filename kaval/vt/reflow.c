/* Resize. The main screen and the end of history are wrapped again into a grid of the new size,
 * which scrolls into history as it fills. The alternate screen is only cropped, as its program
 * redraws it. */
#include "kaval/vt/terminal.h"

/* How much of a logical line, beyond a screenful, is taken back so that it wraps from its start. */
enum { REJOIN_COLS_MAX = 64 * KIB };

/* A place in the old screen, followed into the new one. */
struct mark {
	unsigned x, y; /* x is the width for a cursor that waits at the edge */
	bool moved;    /* it is a place to start from, rather than the end of some text */
	bool found;
	unsigned new_x;
	size_t new_row; /* counted from the first row that is rewrapped */
};

enum { MARK_TOP, MARK_CURSOR, MARK_SAVED, MARKS };

struct rewrap {
	struct vt *vt;
	struct grid *grid;
	unsigned x, y;
	size_t scrolled;
	struct mark marks[MARKS];
};

static void scroll(struct rewrap *p)
{
	history_push(p->vt, p->grid->lines);
	line_clear(grid_rotate_up(p->grid, 0, p->grid->rows - 1));
	p->scrolled++;
}

static void next_row(struct rewrap *p, bool wrapped)
{
	p->grid->lines[p->y].wrapped = wrapped;
	p->x = 0;
	if (p->y + 1 < p->grid->rows)
		p->y++;
	else
		scroll(p);
}

/* The old columns [from, to) of old row y are about to be written at p->x, p->y. */
static void find_marks(struct rewrap *p, long y, unsigned from, unsigned to)
{
	for (struct mark *mark = p->marks; mark < p->marks + MARKS; mark++) {
		if (mark->found || mark->y != y || mark->x >= to)
			continue;
		mark->found = true;
		mark->new_x = p->x + mark->x - from;
		mark->new_row = p->scrolled + p->y;
	}
}

/* y is the row's place in the old screen; -1 for one from history. */
static void rewrap_row(struct rewrap *p, struct row_reader *row, long y)
{
	const struct mark *cursor = &p->marks[MARK_CURSOR];
	unsigned cols = p->grid->cols, written = 0;
	struct row_span span;

	while (row_read(row, p->x < cols ? cols - p->x : cols, &span)) {
		if (p->x + span.cols > cols) {
			if (written >= row->text_cols)
				break; /* coloured blanks after the text do not wrap */
			next_row(p, true);
		}
		find_marks(p, y, written, row->x);
		line_put_span(p->vt, p->grid->lines + p->y, p->x, &span);
		p->x += span.cols;
		written = row->x;
	}
	/* A line editor that has put its cursor after a full row counts on it staying there. */
	if (p->x == cols && cursor->y == y && cursor->x == written && cursor->moved &&
	    !row->wrapped)
		next_row(p, true);
	find_marks(p, y, written, UINT32_MAX);
}

static void give_back(struct vt *vt, struct bytes row)
{
	memcpy(vt->host.history_reserve(vt->host.context, row.len), row.ptr, row.len);
	vt->host.history_commit(vt->host.context);
}

/* Take whole logical lines off history: the one that runs into the screen, and enough more to fill
 * rows rows. They come newest first, each row followed by its size. */
static void take_history(struct vt *vt, unsigned cols, unsigned rows, struct buf *taken)
{
	size_t lines = 0, columns = 0;
	struct bytes row;

	while (vt->host.history_pop(vt->host.context, &row)) {
		uint16_t size = (uint16_t)row.len;
		struct row_reader reader;

		buf_add(taken, row.ptr, size);
		row = (struct bytes){ taken->ptr + taken->len - size, size };
		struct bytes rest = row;
		if (!row_open(&rest, &reader)) {
			taken->len -= size;
			continue;
		}
		bool enough = lines >= rows || columns >= (size_t)cols * rows;
		if ((enough && !reader.wrapped) ||
		    columns > (size_t)cols * rows + REJOIN_COLS_MAX) {
			give_back(vt, row);
			taken->len -= size;
			vt->s.history_open = reader.wrapped;
			return;
		}
		buf_add(taken, &size, sizeof size);
		lines += !reader.wrapped;
		columns += MAX(reader.text_cols, 1);
	}
	vt->s.history_open = false;
}

static void rewrap_history(struct rewrap *p, struct bytes taken)
{
	for (uint16_t size; taken.len;) {
		struct row_reader row;

		memcpy(&size, taken.ptr + taken.len - sizeof size, sizeof size);
		taken.len -= size + sizeof size;
		row_open(&(struct bytes){ taken.ptr + taken.len, size }, &row);
		rewrap_row(p, &row, -1);
		if (!row.wrapped)
			next_row(p, false);
	}
}

static struct mark mark_of(const struct cursor *cursor)
{
	return (struct mark){ .x = cursor->x + (cursor->past == CURSOR_AT_EDGE),
		              .y = cursor->y,
		              .moved = cursor->past == CURSOR_MOVED };
}

static void place_cursor(struct cursor *cursor, const struct mark *mark, const struct rewrap *p)
{
	unsigned cols = p->grid->cols;

	if (mark->new_row < p->scrolled) { /* its text is in history now */
		cursor->x = cursor->y = 0;
		cursor->past = CURSOR_MOVED;
		return;
	}
	cursor->y = (uint16_t)MIN(mark->new_row - p->scrolled, p->grid->rows - 1);
	cursor->x = (uint16_t)MIN(mark->new_x, cols - 1);
	bool after_text = mark->new_x == cols || p->grid->lines[cursor->y].len == cols;
	cursor->past = mark->new_x >= cols && after_text ? CURSOR_AT_EDGE : CURSOR_MOVED;
}

static bool line_is_blank(const struct line *line)
{
	for (unsigned x = 0; x < line->len; x++)
		if (line->cells[x] != ' ' || (line->styled && style_marks_blanks(line->styles + x)))
			return false;
	return true;
}

static void reflow_main(struct vt *vt, struct grid *grid, struct cursor *cursor, unsigned cols,
                        unsigned rows)
{
	struct cursor *saved = &vt->s.saved[0];
	struct rewrap p = { vt, grid, .marks = { { 0 }, mark_of(cursor), mark_of(saved) } };
	AUTO(buf_free) struct buf screen = { 0 };
	AUTO(buf_free) struct buf taken = { 0 };
	unsigned used = grid->rows;

	while (used > cursor->y + 1U && line_is_blank(grid->lines + used - 1))
		used--;
	/* History comes down only onto a full screen: one that was cleared stays clear. */
	bool was_full = used == grid->rows;
	lines_encode(vt, grid->lines, used, &screen);
	if (was_full || vt->s.history_open)
		take_history(vt, cols, was_full ? rows : 0, &taken);
	grid_free(grid);
	grid_init(grid, cols, rows);

	rewrap_history(&p, buf_bytes(&taken));
	struct bytes in = buf_bytes(&screen);
	struct row_reader row;
	for (long y = 0; row_open(&in, &row); y++) {
		rewrap_row(&p, &row, y);
		if (!row.wrapped && in.len)
			next_row(&p, false);
	}
	struct mark *below = &p.marks[MARK_SAVED];
	if (!below->found) {
		below->new_x = MIN(below->x, cols - 1);
		below->new_row = p.scrolled + p.y + below->y + 1 - used;
	}
	while (!was_full && p.scrolled < p.marks[MARK_TOP].new_row)
		scroll(&p);

	/* A saved cursor at 0,0 cannot be told from one that was never saved, so it stays there. */
	if (saved != cursor && (saved->x || saved->y))
		place_cursor(saved, &p.marks[MARK_SAVED], &p);
	place_cursor(cursor, &p.marks[MARK_CURSOR], &p);
}

static void clamp_cursor(struct cursor *cursor, unsigned dropped, const struct grid *grid)
{
	cursor->x = (uint16_t)MIN(cursor->x, grid->cols - 1);
	cursor->y = (uint16_t)MIN(cursor->y - MIN(cursor->y, dropped), grid->rows - 1);
	cursor->past = CURSOR_MOVED;
}

static void cut_alternate(struct vt *vt, unsigned cols, unsigned rows)
{
	struct grid old = vt->grid;
	unsigned dropped = vt->s.cursor.y < rows ? 0 : vt->s.cursor.y + 1 - rows;

	grid_init(&vt->grid, cols, rows);
	for (unsigned y = 0; y < rows && y + dropped < old.rows; y++) {
		struct line *line = old.lines + y + dropped;

		line_copy(vt->grid.lines + y, 0, line, 0, MIN(line->len, cols),
		          &(struct style){ 0 });
	}
	grid_free(&old);
	clamp_cursor(&vt->s.cursor, dropped, &vt->grid);
	clamp_cursor(&vt->s.saved[1], dropped, &vt->grid);
}

void vt_resize(struct vt *vt, unsigned cols, unsigned rows)
{
	if (cols == vt->grid.cols && rows == vt->grid.rows)
		return;
	vt->links.sweep_delay = 0;
	if (vt->s.alternate) {
		reflow_main(vt, &vt->hidden, &vt->s.saved[0], cols, rows);
		cut_alternate(vt, cols, rows);
	} else {
		reflow_main(vt, &vt->grid, &vt->s.cursor, cols, rows);
	}
	margins_reset(vt);
}
