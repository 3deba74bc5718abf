/* Write the bytes that repaint a viewer's terminal. The order matters: what changes how text is
 * written (margins, wrapping, insertion, charsets) comes after the text. */
#include "kaval/vt/ansi_writer.h"
#include "kaval/vt/fields.h"

static void paint_title(struct bytes title, struct buf *out)
{
	buf_puts(out, "\033]2;");
	buf_add(out, title.ptr, title.len);
	buf_puts(out, "\033\\");
}

/* Until the program has had a title, the terminal keeps its own. */
static void paint_titles(const struct vt *vt, struct buf *out)
{
	bool titled = false;

	for (struct bytes stack = buf_bytes(&vt->title_stack); stack.len;) {
		struct bytes title = field_next(&stack, '\n');

		titled |= title.len > 0;
		if (titled)
			paint_title(title, out);
		buf_puts(out, "\033[22;0t");
	}
	if (titled || vt->metadata[SCREEN_TITLE].text.len)
		paint_title(buf_bytes(&vt->metadata[SCREEN_TITLE].text), out);
}

static void paint_directory(const struct vt *vt, struct buf *out)
{
	const struct buf *url = &vt->metadata[SCREEN_DIRECTORY].text;

	if (url->len)
		buf_printf(out, "\033]7;%.*s\033\\", (int)url->len, url->ptr);
}

static void paint_palette(const struct vt *vt, struct buf *out)
{
	for (unsigned index = 0; vt->palette && index < PALETTE_SIZE; index++) {
		uint32_t rgb = vt->palette[index];

		if (!rgb)
			continue;
		if (index < PALETTE_FOREGROUND)
			buf_printf(out, "\033]4;%u", index);
		else
			buf_printf(out, "\033]%u", 10 + index - PALETTE_FOREGROUND);
		buf_printf(out, ";rgb:%02x/%02x/%02x\033\\", rgb >> 16 & 0xff, rgb >> 8 & 0xff,
		           rgb & 0xff);
	}
}

static void paint_tab_stops(const struct vt *vt, struct buf *out)
{
	if (tab_stops_are_default(vt))
		return;
	buf_puts(out, "\033[3g");
	for (unsigned x = 0; x < vt->grid.cols; x++)
		if (is_tab_stop(vt, x))
			buf_printf(out, "\033[%uG\033H", x + 1);
}

/* Give the private modes among which their values in modes. Resets go first, since resetting one
 * mouse mode can undo another. */
static void paint_private_modes(uint32_t modes, uint32_t which, struct buf *out)
{
	for (int on = 0; on <= 1; on++) {
		for (const struct mode_row *row = private_modes; row->number; row++) {
			if (!(which & row->bit) || on != !!(modes & row->bit))
				continue;
			if (row->bit == MODE_APP_KEYPAD) /* more terminals know this form */
				buf_puts(out, on ? "\033=" : "\033>");
			else
				buf_printf(out, "\033[?%u%c", row->number, on ? 'h' : 'l');
		}
	}
}

static void paint_saved_modes(uint32_t saved, struct buf *out)
{
	uint32_t changed = saved ^ MODES_DEFAULT;

	paint_private_modes(saved, changed, out);
	for (const struct mode_row *row = private_modes; row->number; row++)
		if (changed & row->bit)
			buf_printf(out, "\033[?%us", row->number);
	paint_private_modes(MODES_DEFAULT, changed, out);
}

static void paint_keyboard(const struct keyboard *keyboard, struct buf *out)
{
	if (keyboard->flags[0])
		buf_printf(out, "\033[=%u;1u", keyboard->flags[0]);
	for (unsigned i = 1; i <= keyboard->depth; i++)
		buf_printf(out, "\033[>%uu", keyboard->flags[i]);
}

static void paint_charsets(const struct cursor *from, const struct cursor *to, struct buf *out)
{
	static const char *const shifts[] = { "\017", "\016", "\033n", "\033o" };

	for (unsigned i = 0; i < COUNT(to->charsets); i++)
		if (from->charsets[i] != to->charsets[i])
			buf_printf(out, "\033%c%c", '(' + i, "B0A"[to->charsets[i]]);
	if (from->shift != to->shift)
		buf_puts(out, shifts[to->shift]);
	if (to->single_shift >= 2)
		buf_puts(out, to->single_shift == 2 ? "\033N" : "\033O");
}

/* A cursor that follows text gets there by writing that text again: no sequence makes a wrap due,
 * or lets a cluster grow. left and top are the margins in force. */
static void paint_cursor(struct ansi_writer *w, const struct vt *vt, const struct grid *grid,
                         const struct cursor *cursor, unsigned left, unsigned top)
{
	const struct line *line = grid->lines + cursor->y;
	unsigned x = cursor->x, end = x + (cursor->past == CURSOR_AT_EDGE);

	if (cursor->origin)
		buf_puts(w->out, "\033[?6h");
	else
		left = top = 0;
	if (cursor->past != CURSOR_MOVED) {
		unsigned start = cursor_previous(cursor, line);

		if (start >= left && start + line_width(line, start) == end)
			x = start;
	}
	ansi_writer_move(w, x - left, cursor->y - top);
	if (cursor->past != CURSOR_MOVED && x + line_width(line, x) == end)
		ansi_writer_cells(w, vt, line, x, end);
	ansi_writer_select(w, cursor->pen, link_text(vt, cursor->pen.link));
	paint_charsets(&(struct cursor){ 0 }, cursor, w->out);
}

/* Set a cursor up, save it with the given sequence, and return to the defaults. */
static void paint_saved(struct ansi_writer *w, const struct vt *vt, const struct grid *grid,
                        const struct cursor *saved, const char *save)
{
	paint_cursor(w, vt, grid, saved, 0, 0);
	buf_puts(w->out, save);
	paint_charsets(saved, &(struct cursor){ 0 }, w->out);
	ansi_writer_reset(w);
	if (saved->origin)
		buf_puts(w->out, "\033[?6l");
}

static void paint_screens(struct ansi_writer *w, const struct vt *vt, struct bytes history)
{
	const struct state *s = &vt->s;
	const struct cursor *saved = &s->saved[s->alternate];
	const struct grid *main = s->alternate ? &vt->hidden : &vt->grid;

	buf_puts(w->out, "\r\033[J");
	ansi_writer_screen(w, vt, main, ansi_writer_history(w, history));
	paint_keyboard(&s->keyboards[0], w->out);
	if (s->alternate) {
		paint_saved(w, vt, main, &s->saved[0], "\033[?1049h");
		buf_puts(w->out, s->saved[0].pen.background ? "\033[H\033[J" : "\033[H");
		w->x = 0;
		w->cluster.len = 0;
		ansi_writer_screen(w, vt, &vt->grid, false);
		paint_keyboard(&s->keyboards[1], w->out);
	} else if (s->keyboards[1].depth || s->keyboards[1].flags[0]) {
		buf_puts(w->out, "\033[H\033[?1049h");
		paint_keyboard(&s->keyboards[1], w->out);
		buf_puts(w->out, "\033[?1049l");
	}
	if (!cursor_is_default(saved))
		paint_saved(w, vt, &vt->grid, saved, "\0337");
}

void vt_paint(const struct vt *vt, struct bytes history, struct buf *out)
{
	const struct state *s = &vt->s;
	struct ansi_writer w = { .out = out, .cols = vt->grid.cols };

	paint_palette(vt, out);
	paint_screens(&w, vt, history);
	paint_tab_stops(vt, out);
	paint_titles(vt, out);
	paint_directory(vt, out);
	paint_saved_modes(s->saved_modes, out);
	paint_private_modes(s->modes, s->modes ^ MODES_DEFAULT, out);
	if (s->cursor_shape)
		buf_printf(out, "\033[%u q", s->cursor_shape);
	if (s->modify_other_keys)
		buf_printf(out, "\033[>4;%um", s->modify_other_keys);
	if (s->top || s->bottom + 1U < vt->grid.rows)
		buf_printf(out, "\033[%u;%ur", s->top + 1U, s->bottom + 1U);
	if (has_side_margins(vt))
		buf_printf(out, "\033[%u;%us", s->left + 1U, s->right + 1U);
	paint_cursor(&w, vt, &vt->grid, &s->cursor, s->left, s->top);
	if (s->modes & MODE_INSERT)
		buf_puts(out, "\033[4h");
	if (s->modes & MODE_NEWLINE)
		buf_puts(out, "\033[20h");
}

void vt_paint_clipped(const struct vt *vt, unsigned cols, unsigned rows, struct buf *out)
{
	const struct state *s = &vt->s;
	struct ansi_writer w = { .out = out, .cols = cols };
	unsigned left = s->cursor.x < cols ? 0 : s->cursor.x + 1 - cols;
	unsigned top = s->cursor.y < rows ? 0 : s->cursor.y + 1 - rows;

	/* The terminal may have been following the program until now: undo what would bend this.
	 * Wrapping is off so that no disagreement about a width can scroll it. */
	buf_puts(out, "\033[?2026h\033[?25l\033[?6l\033[?7l\033[?69l\033[4l\033[r\033(B\017"
	              "\033[0m\033]8;;\033\\");
	for (unsigned y = 0; y < rows; y++) {
		ansi_writer_move(&w, 0, y);
		ansi_writer_reset(&w);
		buf_puts(out, "\033[K");
		if (top + y < vt->grid.rows) {
			const struct line *line = vt->grid.lines + top + y;

			ansi_writer_cells(&w, vt, line, left, MIN(line->len, left + cols));
		}
	}
	ansi_writer_reset(&w);
	ansi_writer_move(&w, s->cursor.x - left, s->cursor.y - top);
	buf_printf(out, "\033[?7h%s\033[?2026l", s->modes & MODE_CURSOR_VISIBLE ? "\033[?25h" : "");
}

void vt_paint_modes(const struct vt *vt, struct buf *out)
{
	const struct state *s = &vt->s;
	uint32_t which = 0;

	for (const struct mode_row *row = private_modes; row->number; row++)
		which |= row->shapes_input ? row->bit : 0;
	if (vt->metadata[SCREEN_TITLE].text.len)
		paint_title(buf_bytes(&vt->metadata[SCREEN_TITLE].text), out);
	paint_private_modes(s->modes, which, out);
	buf_printf(out, "\033[20%c\033[%u q\033[=%u;1u", s->modes & MODE_NEWLINE ? 'h' : 'l',
	           s->cursor_shape, keyboard_flags(vt));
	if (s->modify_other_keys)
		buf_printf(out, "\033[>4;%um", s->modify_other_keys);
	else
		buf_puts(out, "\033[>4m");
}
