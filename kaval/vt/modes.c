/* Modes: those set by number, and the kitty keyboard's. */
#include "kaval/vt/terminal.h"

enum {
	TRACKING = MODE_MOUSE_PRESS | MODE_MOUSE_CLICK | MODE_MOUSE_DRAG | MODE_MOUSE_MOTION,
	ENCODING = MODE_MOUSE_UTF8 | MODE_MOUSE_SGR | MODE_MOUSE_URXVT | MODE_MOUSE_PIXELS,
};

/* The private modes that are not a bit of state.modes. */
enum {
	ORIGIN = 6,
	ALTERNATE = 47,
	ALTERNATE_CLEARED = 1047,
	SAVED_CURSOR = 1048,
	ALTERNATE_WITH_CURSOR = 1049,
};

const struct mode_row private_modes[] = {
	{ 1, true, MODE_APP_CURSOR_KEYS, 0 },
	{ 5, false, MODE_REVERSE_VIDEO, 0 },
	{ 7, false, MODE_AUTOWRAP, 0 },
	{ 9, true, MODE_MOUSE_PRESS, TRACKING },
	{ 12, false, MODE_CURSOR_BLINK, 0 },
	{ 25, false, MODE_CURSOR_VISIBLE, 0 },
	{ 45, false, MODE_REVERSE_WRAP, 0 },
	{ 66, true, MODE_APP_KEYPAD, 0 },
	{ 67, true, MODE_BACKSPACE_SENDS_BS, 0 },
	{ 69, false, MODE_SIDE_MARGINS, 0 },
	{ 1000, true, MODE_MOUSE_CLICK, TRACKING },
	{ 1002, true, MODE_MOUSE_DRAG, TRACKING },
	{ 1003, true, MODE_MOUSE_MOTION, TRACKING },
	{ 1004, true, MODE_FOCUS, 0 },
	{ 1005, true, MODE_MOUSE_UTF8, ENCODING },
	{ 1006, true, MODE_MOUSE_SGR, ENCODING },
	/* Terminals differ in their defaults for 1007, 1034 and 1036, so none is told to reset
	   them. */
	{ 1007, false, MODE_ALTERNATE_SCROLL, 0 },
	{ 1015, true, MODE_MOUSE_URXVT, ENCODING },
	{ 1016, true, MODE_MOUSE_PIXELS, ENCODING },
	{ 1034, false, MODE_META_EIGHT_BIT, 0 },
	{ 1036, false, MODE_META_ESCAPE, 0 },
	{ 2004, true, MODE_BRACKETED_PASTE, 0 },
	{ 2026, false, MODE_FRAME, 0 },
	{ 2027, false, MODE_GRAPHEMES, 0 },
	{ 2031, true, MODE_SCHEME_REPORTS, 0 },
	{ SCREEN_VIEWER_MODE, false, MODE_HAS_VIEWER, 0 },
	{ 0 },
};

static const struct mode_row *find_mode(bool private, unsigned number)
{
	static const struct mode_row ansi_modes[] = {
		{ 4, false, MODE_INSERT, 0 },
		{ 20, true, MODE_NEWLINE, 0 },
		{ 0 },
	};

	for (const struct mode_row *row = private ? private_modes : ansi_modes; row->number; row++)
		if (row->number == number)
			return row;
	return NULL;
}

static bool is_screen_mode(unsigned number)
{
	return number == ALTERNATE || number == ALTERNATE_CLEARED ||
	       number == ALTERNATE_WITH_CURSOR;
}

static void set_bit(struct vt *vt, const struct mode_row *row, bool on)
{
	struct state *s = &vt->s;

	/* Turning any kind of tracking off stops the mouse; an encoding goes only by its own name.
	 */
	if (on || row->rivals == TRACKING)
		s->modes &= ~row->rivals;
	s->modes = on ? s->modes | row->bit : s->modes & ~row->bit;
	if (row->bit == MODE_SIDE_MARGINS && !on && has_side_margins(vt)) {
		s->left = 0;
		s->right = (uint16_t)(vt->grid.cols - 1);
		s->cursor.past = CURSOR_MOVED;
	}
}

/* *cleared says that this sequence has cleared the screen, which once is enough for. */
static void set_special(struct vt *vt, unsigned number, bool on, bool *cleared)
{
	bool with_cursor = number == SAVED_CURSOR || number == ALTERNATE_WITH_CURSOR;

	if (number == ORIGIN) {
		vt->s.cursor.origin = on;
		cursor_place(vt, 0, 0);
	}
	if (with_cursor && on)
		cursor_save(vt);
	if (is_screen_mode(number)) {
		bool clears = on && (with_cursor || !vt->s.alternate);

		terminal_use_alternate(vt, on);
		if (clears && !*cleared)
			edit_erase_display(vt, 2, false);
		*cleared |= clears;
	}
	if (with_cursor && !on)
		cursor_restore(vt);
}

/* final is h to set, l to reset, s to save or r to restore. False if the mode is not followed. */
static bool run_one(struct vt *vt, unsigned number, uint8_t final, bool *cleared)
{
	const struct mode_row *row = find_mode(vt->sequence.prefix, number);
	struct state *s = &vt->s;

	if (row && final == 's') {
		uint32_t bits = row->bit | row->rivals;

		s->saved_modes = (s->saved_modes & ~bits) | (s->modes & bits);
	} else if (row && final == 'r' && row->rivals) {
		s->modes = (s->modes & ~row->rivals) | (s->saved_modes & row->rivals);
	} else if (row) {
		set_bit(vt, row, final == 'r' ? s->saved_modes & row->bit : final == 'h');
	} else if (vt->sequence.prefix && (final == 'h' || final == 'l') &&
	           (number == ORIGIN || number == SAVED_CURSOR || is_screen_mode(number))) {
		set_special(vt, number, final == 'h', cleared);
	} else {
		return false;
	}
	return true;
}

bool modes_run(struct vt *vt, uint8_t final)
{
	const struct sequence *seq = &vt->sequence;
	uint32_t followed = 0;
	bool cleared = false;

	for (unsigned i = 0; i < seq->count; i++)
		followed |= (uint32_t)run_one(vt, seq->parameters[i], final, &cleared) << i;
	/* No terminal answers an ANSI mode, so a mix of those goes as it is. */
	for (unsigned i = 0; followed && seq->prefix && i < seq->count; i++)
		if (!(followed >> i & 1))
			parser_withhold_parameter(vt, i);
	return followed;
}

unsigned modes_report(const struct vt *vt, bool private, unsigned number)
{
	enum { UNKNOWN, SET, RESET, ALWAYS_SET };
	const struct mode_row *row = find_mode(private, number);

	if (row && row->bit == MODE_GRAPHEMES)
		return ALWAYS_SET;
	if (row)
		return vt->s.modes & row->bit ? SET : RESET;
	if (private && number == ORIGIN)
		return vt->s.cursor.origin ? SET : RESET;
	if (private && is_screen_mode(number))
		return vt->s.alternate ? SET : RESET;
	return private && number == SAVED_CURSOR ? SET : UNKNOWN;
}

void keyboard_run(struct vt *vt)
{
	enum { REPLACE = 1, ADD, REMOVE };
	struct keyboard *keyboard = &vt->s.keyboards[vt->s.alternate];
	uint8_t flags = parameter(vt, 0, 0) & KEYBOARD_FLAGS;
	uint8_t *top = &keyboard->flags[keyboard->depth];

	if (vt->sequence.prefix == '>') {
		if (keyboard->depth + 1 < KEYBOARD_DEPTH)
			keyboard->depth++;
		else
			memmove(keyboard->flags, keyboard->flags + 1, KEYBOARD_DEPTH - 1);
		keyboard->flags[keyboard->depth] = flags;
	} else if (vt->sequence.prefix == '<') {
		for (unsigned n = MIN(parameter(vt, 0, 1), KEYBOARD_DEPTH); n; n--) {
			keyboard->flags[keyboard->depth] = 0;
			keyboard->depth -= keyboard->depth > 0;
		}
	} else {
		unsigned how = parameter(vt, 1, REPLACE);

		*top = how == REPLACE  ? flags
		       : how == ADD    ? *top | flags
		       : how == REMOVE ? *top & ~flags
		                       : *top;
	}
}
