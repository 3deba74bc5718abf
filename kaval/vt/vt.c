/* Create, reset and free an emulator. */
#include "kaval/vt/terminal.h"

enum { EVERY_EIGHTH_COLUMN = 1 };

struct vt *vt_new(const struct vt_host *host, unsigned cols, unsigned rows, unsigned start_row)
{
	struct vt *vt = xcalloc(1, sizeof *vt);

	vt->host = *host;
	grid_init(&vt->grid, cols, rows);
	vt->s.modes = vt->s.saved_modes = MODES_DEFAULT;
	vt->s.cursor.y = (uint16_t)MIN(start_row, rows - 1);
	margins_reset(vt);
	tab_stops_reset(vt);
	return vt;
}

void vt_free(struct vt *vt)
{
	if (!vt)
		return;
	grid_free(&vt->grid);
	grid_free(&vt->hidden);
	buf_free(&vt->string);
	links_free(&vt->links);
	for (size_t topic = 0; topic < SCREEN_TOPICS; topic++)
		buf_free(&vt->metadata[topic].text);
	buf_free(&vt->title_stack);
	free(vt->palette);
	free(vt);
}

void vt_learn(struct vt *vt, const struct facts *facts)
{
	for (size_t i = 0; i < FACTS_COLOURS; i++)
		if (facts->colours[i] & FACTS_KNOWN)
			vt->facts.colours[i] = facts->colours[i];
	if (facts->kitty_keyboard != FACTS_KITTY_UNKNOWN)
		vt->facts.kitty_keyboard = facts->kitty_keyboard;
	if (facts->cell_width_px && facts->cell_height_px) {
		vt->facts.cell_width_px = facts->cell_width_px;
		vt->facts.cell_height_px = facts->cell_height_px;
	}
}

bool vt_has_viewer(const struct vt *vt)
{
	return vt->s.modes & MODE_HAS_VIEWER;
}

unsigned vt_cursor_row(const struct vt *vt)
{
	return vt->s.cursor.y;
}

void vt_lower_cursor(struct vt *vt, unsigned row)
{
	struct cursor *cursor = &vt->s.cursor;

	if (vt->s.alternate || cursor->origin || row <= cursor->y)
		return;
	cursor_place(vt, 0, row);
}

bool vt_in_frame(const struct vt *vt)
{
	return vt->s.modes & MODE_FRAME;
}

void vt_end_frame(struct vt *vt)
{
	vt->s.modes &= ~MODE_FRAME;
}

void margins_reset(struct vt *vt)
{
	vt->s.top = vt->s.left = 0;
	vt->s.bottom = (uint16_t)(vt->grid.rows - 1);
	vt->s.right = (uint16_t)(vt->grid.cols - 1);
}

void tab_stops_reset(struct vt *vt)
{
	memset(vt->tab_stops, EVERY_EIGHTH_COLUMN, sizeof vt->tab_stops);
}

bool tab_stops_are_default(const struct vt *vt)
{
	for (size_t i = 0; i < sizeof vt->tab_stops; i++)
		if (vt->tab_stops[i] != EVERY_EIGHTH_COLUMN)
			return false;
	return true;
}

/* The alternate screen exists only while it is visible. */
void terminal_use_alternate(struct vt *vt, bool alternate)
{
	if (alternate == vt->s.alternate)
		return;
	spend_rows(vt, vt->grid.rows);
	if (alternate) {
		vt->hidden = vt->grid;
		grid_init(&vt->grid, vt->hidden.cols, vt->hidden.rows);
	} else {
		grid_free(&vt->grid);
		vt->grid = vt->hidden;
		vt->hidden = (struct grid){ 0 };
		vt->s.saved[1] = (struct cursor){ 0 };
	}
	vt->s.alternate = alternate;
	vt->s.cursor.past = CURSOR_MOVED;
}

void terminal_soft_reset(struct vt *vt)
{
	struct state *s = &vt->s;

	s->modes &= ~(MODE_INSERT | MODE_APP_CURSOR_KEYS | MODE_APP_KEYPAD | MODE_REVERSE_WRAP |
	              MODE_SIDE_MARGINS);
	s->modes |= MODES_DEFAULT;
	s->cursor = (struct cursor){ .x = s->cursor.x,
		                     .y = s->cursor.y,
		                     .past = has_side_margins(vt) ? CURSOR_MOVED : s->cursor.past };
	s->saved[s->alternate] = (struct cursor){ 0 };
	s->cursor_shape = s->modify_other_keys = 0;
	margins_reset(vt);
}

/* The metadata stays. */
void terminal_reset(struct vt *vt)
{
	terminal_use_alternate(vt, false);
	vt->s = (struct state){
		.offset = vt->s.offset,
		.withheld_end = vt->s.withheld_end,
		.modes = MODES_DEFAULT,
		.saved_modes = MODES_DEFAULT,
	};
	margins_reset(vt);
	tab_stops_reset(vt);
	spend_rows(vt, vt->grid.rows);
	for (unsigned y = 0; y < vt->grid.rows; y++)
		line_clear(vt->grid.lines + y);
	free(vt->palette);
	vt->palette = NULL;
	vt->host.history_clear(vt->host.context, false);
}
