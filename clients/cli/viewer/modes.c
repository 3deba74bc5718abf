#include "clients/cli/viewer/modes.h"

#include "proto/lib/utf8.h"
#include "proto/screen/screen.h"

enum { ESC = 0x1b, CAN = 0x18, SUB = 0x1a, SHIFT_OUT = 0x0e };

enum dirty_state {
	DIRTY_PEN,
	DIRTY_PROTECTION,
	DIRTY_LINK,
	DIRTY_CHARSET,
	DIRTY_INSERT,
	DIRTY_NEWLINE,
	DIRTY_KEYPAD,
	DIRTY_OTHER_KEYS,
	DIRTY_CURSOR_SHAPE,
	DIRTY_MARGINS,
	DIRTY_PALETTE,
	DIRTY_FOREGROUND,
	DIRTY_BACKGROUND,
	DIRTY_CURSOR_COLOUR,
	DIRTY_POINTER,
	DIRTY_PROGRESS,
	DIRTY_TABS,
};

static const char *const RESETS[DIRTY_TABS] = {
	[DIRTY_PEN] = "\33[m",
	[DIRTY_PROTECTION] = "\33[0\"q",
	[DIRTY_LINK] = "\33]8;;\33\\",
	[DIRTY_CHARSET] = "\33(B\33)B\33*B\33+B\17",
	[DIRTY_INSERT] = "\33[4l",
	[DIRTY_NEWLINE] = "\33[20l",
	[DIRTY_KEYPAD] = "\33>",
	[DIRTY_OTHER_KEYS] = "\33[>4;0m\33[>4m",
	[DIRTY_CURSOR_SHAPE] = "\33[0 q",
	[DIRTY_MARGINS] = "\0337\33[r\0338", /* saves the cursor, which would move */
	[DIRTY_PALETTE] = "\33]104\a",
	[DIRTY_FOREGROUND] = "\33]110\a",
	[DIRTY_BACKGROUND] = "\33]111\a",
	[DIRTY_CURSOR_COLOUR] = "\33]112\a",
	[DIRTY_POINTER] = "\33]22;\a",
	[DIRTY_PROGRESS] = "\33]9;4;0\a",
};

enum { MODE_ORIGIN = 6, MODE_SIDE_MARGINS = 69 };

const uint32_t own_mode_numbers[OWN_MODES] = { MODE_NUMBER_THEME_REPORTS, SCREEN_VIEWER_MODE,
	                                       MODE_NUMBER_PASTE };

static unsigned own_bit(uint32_t mode)
{
	for (unsigned i = 0; i < OWN_MODES; i++)
		if (own_mode_numbers[i] == mode)
			return 1U << i;
	return 0;
}

static void set_dirty(struct modes *m, enum dirty_state what, bool dirty)
{
	m->dirty = dirty ? m->dirty | 1U << what : m->dirty & ~(1U << what);
}

static bool on_by_default(uint32_t mode)
{
	return mode == 7 || mode == 8 || mode == 25;
}

static unsigned position_of(const struct modes *m, uint32_t mode)
{
	unsigned i = 0;

	while (i < m->changed_count && m->changed[i] != mode)
		i++;
	return i;
}

bool modes_is_set(const struct modes *m, uint32_t mode)
{
	return (position_of(m, mode) < m->changed_count) != on_by_default(mode);
}

static void set_mode(struct modes *m, uint32_t mode, bool on)
{
	unsigned at = position_of(m, mode);

	if (on == on_by_default(mode) && at < m->changed_count)
		m->changed[at] = m->changed[--m->changed_count];
	else if (on != on_by_default(mode) && at == m->changed_count && at < MODES_CHANGED_MAX)
		m->changed[m->changed_count++] = mode;
}

static void track_cursor(struct modes *m, bool save)
{
	bool *saved_origin = &m->screens[m->alternate != 0].saved_origin;

	if (save) {
		*saved_origin = modes_is_set(m, MODE_ORIGIN);
		return;
	}
	set_mode(m, MODE_ORIGIN, *saved_origin);
	set_dirty(m, DIRTY_PEN, true);
}

static void set_private_mode(struct modes *m, uint32_t mode, bool on)
{
	m->own_cleared |= on ? 0 : own_bit(mode);
	if (mode == 1048 || (mode == 1049 && on))
		track_cursor(m, on);
	if (mode == 47 || mode == 1047 || mode == 1049)
		m->alternate = on ? MAX(mode, m->alternate) : 0;
	else if (mode != 1048)
		set_mode(m, mode, on);
	if (mode == 1049 && !on)
		track_cursor(m, false);
}

/* We do not know what was saved, so assume that it needs undoing. */
static void track_restored_modes(struct modes *m)
{
	for (unsigned i = 0; i <= m->count; i++) {
		uint32_t mode = m->parameters[i];

		m->own_cleared |= own_bit(mode);
		if (mode != MODE_ORIGIN && mode != 47 && (mode < 1047 || mode > 1049))
			set_mode(m, mode, !on_by_default(mode));
	}
}

static void track_title_stack(struct modes *m)
{
	uint8_t kind = m->count && m->parameters[1] <= 2 ? (uint8_t)m->parameters[1] : 0;
	uint8_t *kinds = m->title_pushes.kinds;
	unsigned *count = &m->title_pushes.count;

	if (m->parameters[0] == 22 && *count < MODES_TITLES_MAX) {
		kinds[(*count)++] = kind;
	} else if (m->parameters[0] == 23 && *count) {
		uint8_t *last_of_kind = memrchr(kinds, kind, *count);

		--*count;
		if (last_of_kind)
			memmove(last_of_kind, last_of_kind + 1,
			        (size_t)(kinds + *count - last_of_kind));
	}
}

static void track_mode_list(struct modes *m, bool on)
{
	for (unsigned i = 0; i <= m->count; i++) {
		if (m->prefix == '?')
			set_private_mode(m, m->parameters[i], on);
		else if (!m->prefix && (m->parameters[i] == 4 || m->parameters[i] == 20))
			set_dirty(m, m->parameters[i] == 4 ? DIRTY_INSERT : DIRTY_NEWLINE, on);
	}
}

static void track_kitty(struct modes *m)
{
	unsigned *pushes = &m->screens[m->alternate != 0].kitty_pushes;

	if (m->prefix == '>')
		(*pushes)++;
	else if (m->prefix == '<')
		*pushes -= MIN(*pushes, MAX(m->parameters[0], 1));
	else if (m->prefix == '=' && !*pushes)
		m->screens[m->alternate != 0].kitty_base_set = true;
}

static void track_csi(struct modes *m, uint8_t final)
{
	bool plain = !m->prefix && !m->intermediate;

	if (final == 'm' && plain)
		set_dirty(m, DIRTY_PEN, m->count || m->parameters[0]);
	else if (final == 'm' && m->prefix == '>' && m->parameters[0] == 4)
		set_dirty(m, DIRTY_OTHER_KEYS, m->count && m->parameters[1]);
	else if ((final == 'h' || final == 'l') && !m->intermediate)
		track_mode_list(m, final == 'h');
	else if (plain && (final == 'u' || (final == 's' && !modes_is_set(m, MODE_SIDE_MARGINS))))
		track_cursor(m, final == 's');
	else if (final == 'u')
		track_kitty(m);
	else if (final == 'r' && m->prefix == '?')
		track_restored_modes(m);
	else if (final == 't' && plain)
		track_title_stack(m);
	else if (final == 'q' && m->intermediate == '"')
		set_dirty(m, DIRTY_PROTECTION, true);
	else if (final == 'q' && m->intermediate == ' ')
		set_dirty(m, DIRTY_CURSOR_SHAPE, m->parameters[0]);
	else if (final == 'r' && plain)
		set_dirty(m, DIRTY_MARGINS, m->count || m->parameters[0]);
	else if (final == 'g' && plain)
		set_dirty(m, DIRTY_TABS, true);
}

static void track_osc(struct modes *m)
{
	uint32_t code = m->parameters[0];

	if (code == 4)
		set_dirty(m, DIRTY_PALETTE, true);
	else if (code == 8)
		set_dirty(m, DIRTY_LINK, true);
	else if (code == 9 && m->count && m->parameters[1] == 4)
		set_dirty(m, DIRTY_PROGRESS, true);
	else if (code >= 10 && code <= 12)
		set_dirty(m, DIRTY_FOREGROUND + (code - 10), true);
	else if (code == 22)
		set_dirty(m, DIRTY_POINTER, true);
}

/* A full reset. Terminals differ on whether it restores colours and the cursor's shape. */
static void track_reset(struct modes *m)
{
	*m = (struct modes){ .dirty = m->dirty,
		             .title_pushes = m->title_pushes,
		             .own_cleared = ~0U };
}

static void track_escape(struct modes *m, uint8_t c)
{
	m->state = MODES_TEXT;
	if (c == '[' || c == ']') {
		m->state = c == '[' ? MODES_CSI : MODES_OSC;
		m->prefix = m->intermediate = 0;
		m->count = m->parameters[0] = 0;
	} else if (c == 'P' || c == 'X' || c == '^' || c == '_') {
		m->state = MODES_STRING;
	} else if (c < 0x30) {
		m->state = c < 0x20 ? MODES_ESCAPE : MODES_CHARSET;
		m->intermediate = c;
	} else if (c == '=' || c == '>') {
		set_dirty(m, DIRTY_KEYPAD, c == '=');
	} else if (c == 'H' || c == 'n' || c == 'o') {
		set_dirty(m, c == 'H' ? DIRTY_TABS : DIRTY_CHARSET, true);
	} else if (c == '7' || c == '8') {
		track_cursor(m, c == '7');
	} else if (c == 'l') {
		set_dirty(m, DIRTY_MARGINS, true);
	} else if (c == 'c') {
		track_reset(m);
	}
}

/* Returns false for a byte that is neither a digit nor a separator. */
static bool take_parameter(struct modes *m, uint8_t c)
{
	if (c >= '0' && c <= '9')
		m->parameters[m->count] = MIN(m->parameters[m->count] * 10 + (c - '0'), 0xffffffU);
	else if (c != ';' && c != ':')
		return false;
	else if (m->count + 1 < MODES_PARAMETERS)
		m->parameters[++m->count] = 0;
	return true;
}

static void track_in_sequence(struct modes *m, uint8_t c)
{
	switch (m->state) {
	case MODES_TEXT:
		break;
	case MODES_ESCAPE:
		track_escape(m, c);
		break;
	case MODES_CHARSET:
		if (c >= 0x30 && c != 'B' && m->intermediate >= '(')
			set_dirty(m, DIRTY_CHARSET, true);
		m->state = c < 0x30 ? MODES_CHARSET : MODES_TEXT;
		break;
	case MODES_CSI:
		if (c >= 0x40) {
			m->state = MODES_TEXT;
			track_csi(m, c);
		} else if (!take_parameter(m, c) && c >= 0x20) {
			*(c >= 0x3c ? &m->prefix : &m->intermediate) = c;
		}
		break;
	case MODES_OSC:
		if (!take_parameter(m, c)) {
			track_osc(m);
			m->state = c == '\a' ? MODES_TEXT : MODES_STRING;
		}
		break;
	case MODES_STRING:
		m->state = c == '\a' ? MODES_TEXT : MODES_STRING;
		break;
	}
}

void modes_track(struct modes *m, struct bytes written)
{
	for (size_t i = 0; i < written.len; i++) {
		uint8_t c = written.ptr[i];

		if (LIKELY(c >= ' ' && m->state == MODES_TEXT))
			continue;
		if (c == ESC && m->state == MODES_OSC)
			track_osc(m);
		if (c == ESC || c == CAN || c == SUB)
			m->state = c == ESC ? MODES_ESCAPE : MODES_TEXT;
		else if (c == SHIFT_OUT)
			set_dirty(m, DIRTY_CHARSET, true);
		else
			track_in_sequence(m, c);
	}
	if (written.len)
		m->in_character = utf8_unfinished_length(written) ||
		                  (m->in_character && written.len < UTF8_MAX - 1 &&
		                   written.ptr[written.len - 1] >= 0x80);
}

bool modes_at_boundary(const struct modes *m)
{
	return m->state == MODES_TEXT && !m->in_character;
}

bool modes_are_plain(const struct modes *m)
{
	unsigned needed = 1U << DIRTY_INSERT | 1U << DIRTY_KEYPAD | 1U << DIRTY_OTHER_KEYS;

	return modes_at_boundary(m) && !m->changed_count && !m->alternate && !(m->dirty & needed) &&
	       !m->screens[0].kitty_pushes;
}

static void undo_kitty(const struct modes *m, bool alternate, struct buf *out)
{
	if (m->screens[alternate].kitty_pushes)
		buf_printf(out, "\33[<%uu", m->screens[alternate].kitty_pushes);
	if (m->screens[alternate].kitty_base_set)
		buf_puts(out, "\33[=0u");
}

static void undo_tabs(unsigned cols, struct buf *out)
{
	buf_puts(out, "\0337\33[3g");
	for (unsigned col = 9; col <= cols; col += 8)
		buf_printf(out, "\33[%uG\33H", col);
	buf_puts(out, "\0338");
}

void modes_undo(struct modes *m, unsigned cols, struct buf *out)
{
	if (m->state != MODES_TEXT)
		buf_byte(out, CAN);
	/* The alternate screen's keyboard stack can be emptied only from that screen. */
	if (!m->alternate && (m->screens[1].kitty_pushes || m->screens[1].kitty_base_set)) {
		buf_puts(out, "\33[?1049h");
		set_private_mode(m, 1049, true);
	}
	/* Leave that screen first, as that restores the pen and modes saved on entry. */
	if (m->alternate) {
		undo_kitty(m, true, out);
		buf_printf(out, "\33[?%ul", m->alternate);
		set_private_mode(m, m->alternate, false);
	}
	while (m->title_pushes.count)
		buf_printf(out, "\33[23;%ut", m->title_pushes.kinds[--m->title_pushes.count]);
	undo_kitty(m, false, out);
	for (unsigned i = 0; i < m->changed_count; i++) {
		buf_printf(out, "\33[?%u%c", m->changed[i],
		           on_by_default(m->changed[i]) ? 'h' : 'l');
		m->own_cleared |= own_bit(m->changed[i]);
	}
	if (modes_is_set(m, MODE_ORIGIN)) /* resetting origin mode moves the cursor home */
		buf_puts(out, "\33[9999H");
	for (size_t what = 0; what < COUNT(RESETS); what++)
		if (m->dirty & 1U << what)
			buf_puts(out, RESETS[what]);
	if (m->dirty & 1U << DIRTY_TABS)
		undo_tabs(cols, out);
	*m = (struct modes){ .own_cleared = m->own_cleared };
}
