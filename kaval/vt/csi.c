/* Dispatch each CSI sequence to its handler. */
#include "kaval/vt/terminal.h"

static void set_margins(struct vt *vt, unsigned size, uint16_t *first_out, uint16_t *last_out)
{
	unsigned first = parameter(vt, 0, 1), last = MIN(parameter(vt, 1, size), size);

	if (first >= last)
		return;
	*first_out = (uint16_t)(first - 1);
	*last_out = (uint16_t)(last - 1);
	cursor_place(vt, 0, 0);
}

static void clear_tab_stops(struct vt *vt, unsigned which)
{
	unsigned x = vt->s.cursor.x;

	if (which == 0)
		vt->tab_stops[x / 8] &= ~(1 << x % 8);
	else if (which == 3)
		memset(vt->tab_stops, 0, sizeof vt->tab_stops);
}

/* Of XTWINOPS, viewers see only the title stack. */
static bool window_operation(struct vt *vt)
{
	enum { PUSH_TITLE = 22, POP_TITLE = 23, ICON_ONLY = 1 };
	unsigned operation = parameter(vt, 0, 0);

	if (operation != PUSH_TITLE && operation != POP_TITLE) {
		query_csi(vt, 't');
		return false;
	}
	if (parameter(vt, 1, 0) == ICON_ONLY)
		return true;
	if (operation == PUSH_TITLE)
		metadata_push_title(vt);
	else
		metadata_pop_title(vt);
	return true;
}

/* XTMODKEYS. Only modifyOtherKeys is followed. */
static bool set_key_modifiers(struct vt *vt, unsigned level)
{
	enum { OTHER_KEYS = 4 };

	if (level >= OTHER_KEYS_LEVELS ||
	    parameter(vt, 0, vt->sequence.count == 1 ? OTHER_KEYS : 0) != OTHER_KEYS)
		return false;
	vt->s.modify_other_keys = (uint8_t)level;
	return true;
}

static bool run_motion(struct vt *vt, unsigned sequence, unsigned n)
{
	switch (sequence) {
	case 'A':
		cursor_up(vt, n);
		break;
	case 'B':
	case 'e':
		cursor_down(vt, n);
		break;
	case 'C':
	case 'a':
		cursor_right(vt, n);
		break;
	case 'D':
		cursor_left(vt, n);
		break;
	case 'E':
		cursor_down(vt, n);
		cursor_return(vt);
		break;
	case 'F':
		cursor_up(vt, n);
		cursor_return(vt);
		break;
	case 'G':
	case '`':
		cursor_set_column(vt, n - 1);
		break;
	case 'H':
	case 'f':
		cursor_place(vt, parameter(vt, 1, 1) - 1, n - 1);
		break;
	case 'I':
		cursor_tab(vt, n);
		break;
	case 'Z':
		cursor_back_tab(vt, n);
		break;
	case 'd':
		cursor_set_row(vt, n - 1);
		break;
	case 'u':
		cursor_restore(vt);
		break;
	default:
		return false;
	}
	return true;
}

static bool run_edit(struct vt *vt, unsigned sequence, unsigned n)
{
	switch (sequence) {
	case '@':
	case 'P':
		edit_characters(vt, sequence == '@' ? (int)n : -(int)n);
		break;
	case 'J':
	case SEQUENCE('?', 0, 'J'):
		edit_erase_display(vt, parameter(vt, 0, 0), vt->sequence.prefix);
		break;
	case 'K':
	case SEQUENCE('?', 0, 'K'):
		edit_erase_line(vt, parameter(vt, 0, 0), vt->sequence.prefix);
		break;
	case 'L':
	case 'M':
		edit_lines(vt, sequence == 'L' ? (int)n : -(int)n);
		break;
	case 'S':
		edit_scroll_up(vt, n);
		break;
	case 'T':
		if (vt->sequence.count > 1) /* highlight mouse tracking */
			return false;
		edit_scroll_down(vt, n);
		break;
	case 'X':
		edit_erase_characters(vt, n);
		break;
	case 'b':
		print_repeat(vt, n);
		break;
	case SEQUENCE(0, ' ', '@'):
		edit_columns(vt, vt->s.left, -(int)n);
		break;
	case SEQUENCE(0, ' ', 'A'):
		edit_columns(vt, vt->s.left, (int)n);
		break;
	case SEQUENCE(0, '\'', '}'):
		edit_columns(vt, vt->s.cursor.x, (int)n);
		break;
	case SEQUENCE(0, '\'', '~'):
		edit_columns(vt, vt->s.cursor.x, -(int)n);
		break;
	default:
		return false;
	}
	return true;
}

static bool run_setting(struct vt *vt, unsigned sequence, uint8_t final)
{
	struct state *s = &vt->s;
	unsigned first = parameter(vt, 0, 0);

	switch (sequence) {
	case 'g':
		clear_tab_stops(vt, first);
		return true;
	case 'h':
	case 'l':
	case SEQUENCE('?', 0, 'h'):
	case SEQUENCE('?', 0, 'l'):
	case SEQUENCE('?', 0, 'r'):
	case SEQUENCE('?', 0, 's'):
		return modes_run(vt, final);
	case 'r':
		set_margins(vt, vt->grid.rows, &s->top, &s->bottom);
		return true;
	case 's':
		if (s->modes & MODE_SIDE_MARGINS)
			set_margins(vt, vt->grid.cols, &s->left, &s->right);
		else
			cursor_save(vt);
		return true;
	case 't':
		return window_operation(vt);
	case SEQUENCE(0, ' ', 'q'):
		if (first < CURSOR_SHAPES)
			s->cursor_shape = (uint8_t)first;
		return first < CURSOR_SHAPES;
	case SEQUENCE(0, '!', 'p'):
		terminal_soft_reset(vt);
		return true;
	case SEQUENCE(0, '"', 'q'):
		s->cursor.pen.attributes &= ~STYLE_PROTECTED;
		s->cursor.pen.attributes |= first == 1 ? STYLE_PROTECTED : 0;
		return true;
	case SEQUENCE('>', 0, 'm'):
		return set_key_modifiers(vt, parameter(vt, 1, 0));
	case SEQUENCE('>', 0, 'n'):
		return first && set_key_modifiers(vt, 0);
	case SEQUENCE('>', 0, 'u'):
	case SEQUENCE('<', 0, 'u'):
	case SEQUENCE('=', 0, 'u'):
		keyboard_run(vt);
		return true;
	default:
		query_csi(vt, final);
		return false;
	}
}

bool csi_run(struct vt *vt, uint8_t final)
{
	const struct sequence *seq = &vt->sequence;
	unsigned sequence = SEQUENCE(seq->prefix, seq->intermediate, final),
	         n = parameter(vt, 0, 1);

	if (sequence == 'm') {
		sgr_apply(&vt->s.cursor.pen, seq);
		return true;
	}
	return !seq->colons && (run_motion(vt, sequence, n) || run_edit(vt, sequence, n) ||
	                        run_setting(vt, sequence, final));
}
