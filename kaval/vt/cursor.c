/* Move the cursor. */
#include "kaval/vt/terminal.h"

static void move(struct vt *vt, unsigned x, unsigned y)
{
	vt->s.cursor.x = (uint16_t)x;
	vt->s.cursor.y = (uint16_t)y;
	vt->s.cursor.past = CURSOR_MOVED;
}

static unsigned left_stop(const struct state *s)
{
	return s->cursor.x >= s->left ? s->left : 0;
}

static bool within_side_margins(const struct state *s)
{
	return s->cursor.x >= s->left && s->cursor.x <= s->right;
}

void cursor_set_column(struct vt *vt, unsigned x)
{
	const struct state *s = &vt->s;

	move(vt, s->cursor.origin ? MIN(s->left + x, s->right) : MIN(x, vt->grid.cols - 1),
	     s->cursor.y);
}

void cursor_set_row(struct vt *vt, unsigned y)
{
	const struct state *s = &vt->s;

	move(vt, s->cursor.x,
	     s->cursor.origin ? MIN(s->top + y, s->bottom) : MIN(y, vt->grid.rows - 1));
}

void cursor_place(struct vt *vt, unsigned x, unsigned y)
{
	cursor_set_column(vt, x);
	cursor_set_row(vt, y);
}

void cursor_up(struct vt *vt, unsigned n)
{
	unsigned y = vt->s.cursor.y, stop = y >= vt->s.top ? vt->s.top : 0;

	move(vt, vt->s.cursor.x, y - MIN(n, y - stop));
}

void cursor_down(struct vt *vt, unsigned n)
{
	unsigned y = vt->s.cursor.y, stop = y <= vt->s.bottom ? vt->s.bottom : vt->grid.rows - 1;

	move(vt, vt->s.cursor.x, MIN(y + n, stop));
}

void cursor_left(struct vt *vt, unsigned n)
{
	unsigned x = vt->s.cursor.x;

	move(vt, x - MIN(n, x - left_stop(&vt->s)), vt->s.cursor.y);
}

void cursor_right(struct vt *vt, unsigned n)
{
	move(vt, MIN(vt->s.cursor.x + n, cursor_edge(vt)), vt->s.cursor.y);
}

void cursor_return(struct vt *vt)
{
	move(vt, left_stop(&vt->s), vt->s.cursor.y);
}

void cursor_backspace(struct vt *vt)
{
	const struct state *s = &vt->s;
	bool reverse = (s->modes & MODE_REVERSE_WRAP) && (s->modes & MODE_AUTOWRAP);

	if (reverse && s->cursor.past == CURSOR_AT_EDGE)
		move(vt, s->cursor.x, s->cursor.y);
	else if (reverse && !s->cursor.x && s->cursor.y > s->top && cursor_line(vt)[-1].wrapped)
		move(vt, s->right, s->cursor.y - 1U);
	else
		cursor_left(vt, 1);
}

void cursor_tab(struct vt *vt, unsigned n)
{
	unsigned x = vt->s.cursor.x, edge = cursor_edge(vt);

	if (vt->s.cursor.past == CURSOR_AT_EDGE)
		return;
	while (n && x < edge)
		n -= is_tab_stop(vt, ++x);
	spend(vt, x - vt->s.cursor.x);
	move(vt, x, vt->s.cursor.y);
}

void cursor_back_tab(struct vt *vt, unsigned n)
{
	unsigned x = vt->s.cursor.x, stop = vt->s.cursor.origin ? vt->s.left : 0;

	while (n && x > stop)
		n -= is_tab_stop(vt, --x);
	spend(vt, vt->s.cursor.x - x);
	move(vt, x, vt->s.cursor.y);
}

void cursor_index(struct vt *vt)
{
	if (vt->s.cursor.y == vt->s.bottom && within_side_margins(&vt->s))
		edit_scroll_up(vt, 1);
	else
		cursor_down(vt, 1);
}

void cursor_reverse_index(struct vt *vt)
{
	if (vt->s.cursor.y == vt->s.top && within_side_margins(&vt->s))
		edit_scroll_down(vt, 1);
	else
		cursor_up(vt, 1);
}

/* A link belongs to the text between its two OSCs, so it is neither saved nor restored. */
void cursor_save(struct vt *vt)
{
	struct cursor *saved = &vt->s.saved[vt->s.alternate];

	*saved = vt->s.cursor;
	saved->pen.link = 0;
	saved->single_shift = 0;
	if (saved->past != CURSOR_AT_EDGE || saved->x != vt->grid.cols - 1)
		saved->past = CURSOR_MOVED;
}

void cursor_restore(struct vt *vt)
{
	struct state *s = &vt->s;
	struct cursor saved = s->saved[s->alternate];

	saved.pen.link = s->cursor.pen.link;
	s->cursor = saved;
	if (!saved.origin)
		return;
	unsigned x = MIN(MAX(saved.x, s->left), s->right);
	unsigned y = MIN(MAX(saved.y, s->top), s->bottom);
	if (x != saved.x || y != saved.y)
		move(vt, x, y);
}
