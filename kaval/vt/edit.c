/* Scroll, insert, delete and erase. Blanks take the pen's background and nothing else of it. */
#include "kaval/vt/terminal.h"

static struct style blank_style(const struct vt *vt)
{
	return (struct style){ .background = vt->s.cursor.pen.background };
}

/* Row y is about to hold something else, so the row before it no longer runs on into it. */
static void cut_above(struct vt *vt, unsigned y)
{
	if (y)
		vt->grid.lines[y - 1].wrapped = false;
	else if (!vt->s.alternate)
		history_close(vt);
}

static void blank_line(struct vt *vt, struct line *line)
{
	line_clear(line);
	if (vt->s.cursor.pen.background) {
		struct style blank = blank_style(vt);

		line_erase(line, 0, vt->grid.cols, &blank);
		spend_rows(vt, 1);
	}
}

/* Between side margins, cells move instead of lines. */
static void scroll_box(struct vt *vt, unsigned top, unsigned n, bool up)
{
	const struct state *s = &vt->s;
	struct style blank = blank_style(vt);
	unsigned height = s->bottom + 1 - top;

	spend(vt, (size_t)height * (s->right + 1U - s->left + ROW_WORK));
	for (unsigned i = 0; i < height; i++) {
		struct line *line = vt->grid.lines + (up ? top + i : s->bottom - i);

		line->wrapped = false;
		if (i + n < height)
			line_copy(line, s->left, up ? line + n : line - n, s->left,
			          s->right + 1U - s->left, &blank);
		else
			line_erase(line, s->left, s->right + 1U, &blank);
	}
}

/* Move the rows from top to the bottom margin. */
static void shift_rows(struct vt *vt, unsigned top, unsigned n, bool up)
{
	unsigned bottom = vt->s.bottom, height = bottom + 1 - top;

	n = MIN(n, height);
	saved_cursor_settle(vt);
	if (has_side_margins(vt)) {
		scroll_box(vt, top, n, up);
		return;
	}
	cut_above(vt, top);
	grid_rotate_up_by(&vt->grid, top, bottom, up ? n : height - n);
	spend(vt, height);
	for (struct line *line = vt->grid.lines + (up ? bottom + 1 - n : top); n--; line++) {
		spend(vt, line->len);
		blank_line(vt, line);
	}
	vt->grid.lines[bottom].wrapped = false;
}

void edit_scroll_up(struct vt *vt, unsigned n)
{
	struct state *s = &vt->s;

	s->cursor.past = CURSOR_MOVED;
	if (!scrolls_into_history(vt)) {
		shift_rows(vt, s->top, n, true);
		return;
	}
	saved_cursor_settle(vt);
	if (LIKELY(n == 1 && s->bottom + 1U == vt->grid.rows)) {
		history_push(vt, vt->grid.lines);
		blank_line(vt, grid_rotate_up(&vt->grid, 0, s->bottom));
		return;
	}
	n = MIN(n, s->bottom + 1U);
	for (struct line *line = vt->grid.lines; line < vt->grid.lines + n; line++) {
		history_push(vt, line);
		blank_line(vt, line);
	}
	grid_rotate_up_by(&vt->grid, 0, s->bottom, n);
	spend(vt, s->bottom);
}

void edit_scroll_down(struct vt *vt, unsigned n)
{
	vt->s.cursor.past = CURSOR_MOVED;
	shift_rows(vt, vt->s.top, n, false);
}

void edit_lines(struct vt *vt, int inserted)
{
	struct state *s = &vt->s;

	s->cursor.past = CURSOR_MOVED;
	if (s->cursor.y < s->top || s->cursor.y > s->bottom || s->cursor.x < s->left ||
	    s->cursor.x > s->right)
		return;
	shift_rows(vt, s->cursor.y, (unsigned)abs(inserted), inserted < 0);
	s->cursor.x = s->left;
}

/* Move the cells from x to the right margin. */
static void shift_cells(struct vt *vt, struct line *line, unsigned x, int inserted)
{
	struct style blank = blank_style(vt);
	unsigned end = vt->s.right + 1U, n = MIN((unsigned)abs(inserted), end - x);

	spend_rows(vt, 1);
	if (inserted > 0) {
		line_copy(line, x + n, line, x, end - x - n, &blank);
		line_erase(line, x, x + n, &blank);
	} else {
		line->wrapped = false;
		line_copy(line, x, line, x + n, end - x - n, &blank);
		line_erase(line, end - n, end, &blank);
	}
}

void edit_characters(struct vt *vt, int inserted)
{
	struct state *s = &vt->s;

	s->cursor.past = CURSOR_MOVED;
	if (s->cursor.x >= s->left && s->cursor.x <= s->right)
		shift_cells(vt, cursor_line(vt), s->cursor.x, inserted);
}

void edit_columns(struct vt *vt, unsigned x, int inserted)
{
	struct state *s = &vt->s;

	s->cursor.past = CURSOR_MOVED;
	if (s->cursor.y < s->top || s->cursor.y > s->bottom || x < s->left || x > s->right)
		return;
	for (unsigned y = s->top; y <= s->bottom; y++) {
		vt->grid.lines[y].wrapped = false;
		shift_cells(vt, vt->grid.lines + y, x, inserted);
	}
}

static void erase(struct vt *vt, unsigned y, unsigned from, unsigned to, bool selective)
{
	struct line *line = vt->grid.lines + y;
	struct style blank = blank_style(vt);

	spend_rows(vt, 1);
	if (from < to && to == vt->grid.cols)
		line->wrapped = false;
	for (unsigned x = from; selective && line->styled && x < MIN(to, line->len); x++) {
		if (line_style(line, x).attributes & STYLE_PROTECTED) {
			line_erase(line, from, x, &blank);
			from = x + 1;
		}
	}
	line_erase(line, from, to, &blank);
}

void edit_erase_characters(struct vt *vt, unsigned n)
{
	struct cursor *cursor = &vt->s.cursor;

	cursor->past = CURSOR_MOVED;
	erase(vt, cursor->y, cursor->x, MIN(cursor->x + n, vt->grid.cols), false);
}

enum { ERASE_AFTER, ERASE_BEFORE, ERASE_ALL, ERASE_HISTORY };

void edit_erase_line(struct vt *vt, unsigned part, bool selective)
{
	struct cursor *cursor = &vt->s.cursor;
	/* At the edge the cursor is past the last character: `grep --color` must not lose it. */
	unsigned from = part == ERASE_AFTER ? cursor->x + (cursor->past == CURSOR_AT_EDGE) : 0;
	unsigned to = part == ERASE_BEFORE ? cursor->x + 1U : vt->grid.cols;

	if (part > ERASE_ALL)
		return;
	if (part != ERASE_AFTER)
		cursor->past = CURSOR_MOVED;
	if (from == 0 && to == vt->grid.cols)
		cut_above(vt, cursor->y);
	erase(vt, cursor->y, from, to, selective);
}

void edit_erase_display(struct vt *vt, unsigned part, bool selective)
{
	unsigned y = vt->s.cursor.y;
	unsigned first = part == ERASE_AFTER ? y + 1 : 0;
	unsigned end = part == ERASE_BEFORE ? y : vt->grid.rows;

	if (part == ERASE_HISTORY) {
		vt->host.history_clear(vt->host.context, vt->s.modes & MODE_FRAME);
		vt->s.history_open = false;
	}
	if (part > ERASE_ALL)
		return;
	edit_erase_line(vt, part, selective);
	if (first < end)
		cut_above(vt, first);
	for (y = first; y < end; y++)
		erase(vt, y, 0, vt->grid.cols, selective);
}

void edit_fill_with_e(struct vt *vt)
{
	cut_above(vt, 0);
	spend_rows(vt, vt->grid.rows);
	for (unsigned y = 0; y < vt->grid.rows; y++) {
		struct line *line = vt->grid.lines + y;

		line_clear(line);
		line_claim(line, 0, vt->grid.cols, &(struct style){ 0 });
		memset(line->cells, 'E', vt->grid.cols);
	}
}
