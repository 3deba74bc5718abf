/* C0 controls, and the sequences that are an ESC and one or two more bytes. */
#include "kaval/vt/terminal.h"

enum { SHIFT_OUT = 0x0e, SHIFT_IN = 0x0f };

void control_run(struct vt *vt, uint8_t control)
{
	if (control == '\r') {
		cursor_return(vt);
	} else if (control >= '\n' && control <= '\f') {
		cursor_index(vt);
		if (vt->s.modes & MODE_NEWLINE)
			cursor_return(vt);
	} else if (control == '\b') {
		cursor_backspace(vt);
	} else if (control == '\t') {
		cursor_tab(vt, 1);
	} else if (control == SHIFT_OUT || control == SHIFT_IN) {
		vt->s.cursor.shift = control == SHIFT_OUT;
	}
}

static enum charset charset_named(uint8_t final)
{
	return final == '0' ? CHARSET_GRAPHICS : final == 'A' ? CHARSET_BRITISH : CHARSET_ASCII;
}

bool escape_run(struct vt *vt, uint8_t final)
{
	struct state *s = &vt->s;
	uint8_t intermediate = vt->sequence.intermediate;

	if (intermediate >= '(' && intermediate <= '+') {
		s->cursor.charsets[intermediate - '('] = charset_named(final);
		return true;
	}
	switch (SEQUENCE(0, intermediate, final)) {
	case '7':
		cursor_save(vt);
		return true;
	case '8':
		cursor_restore(vt);
		return true;
	case '=':
		s->modes |= MODE_APP_KEYPAD;
		return true;
	case '>':
		s->modes &= ~MODE_APP_KEYPAD;
		return true;
	case 'D':
		cursor_index(vt);
		return true;
	case 'E':
		cursor_index(vt);
		cursor_return(vt);
		return true;
	case 'H':
		vt->tab_stops[s->cursor.x / 8] |= 1 << s->cursor.x % 8;
		return true;
	case 'M':
		cursor_reverse_index(vt);
		return true;
	case 'N':
	case 'O':
		s->cursor.single_shift = final == 'N' ? 2 : 3;
		return true;
	case 'Z':
		query_device_attributes(vt);
		return false;
	case 'c':
		terminal_reset(vt);
		return true;
	case 'l': /* memory lock: the rows above the cursor stop scrolling */
		if (s->cursor.y < s->bottom)
			s->top = s->cursor.y;
		return true;
	case 'm':
		s->top = 0;
		return true;
	case 'n':
	case 'o':
		s->cursor.shift = final == 'n' ? 2 : 3;
		return true;
	case SEQUENCE(0, '#', '8'):
		margins_reset(vt);
		s->cursor.origin = false;
		cursor_place(vt, 0, 0);
		edit_fill_with_e(vt);
		return true;
	default:
		return false;
	}
}
