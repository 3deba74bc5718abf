/* Answer the CSI and DCS queries that have an answer here. The caller withholds them all. */
#include <stdarg.h>
#include <stdio.h>

#include "kaval/vt/fields.h"
#include "kaval/vt/terminal.h"

enum { DEFAULT_CELL_WIDTH_PX = 8, DEFAULT_CELL_HEIGHT_PX = 16 };

void query_reply(struct vt *vt, const char *format, ...)
{
	char answer[256];
	va_list args;

	va_start(args, format);
	int len = vsnprintf(answer, sizeof answer, format, args);
	va_end(args);
	assert(len > 0 && (size_t)len < sizeof answer);
	vt->host.reply(vt->host.context, vt->s.offset, bytes_of(answer));
}

/* A VT220 with colour and a clipboard. */
void query_device_attributes(struct vt *vt)
{
	query_reply(vt, "\033[?62;22;52c");
}

static bool background_is_dark(const struct vt *vt)
{
	uint32_t rgb = palette_get(vt, PALETTE_BACKGROUND);

	return 299 * (rgb >> 16) + 587 * (rgb >> 8 & 0xff) + 114 * (rgb & 0xff) < 128 * 1000;
}

static void report_status(struct vt *vt, bool private, unsigned what)
{
	enum { HEALTH = 5, POSITION = 6, COLOUR_SCHEME = 996 };
	const struct state *s = &vt->s;
	unsigned row = s->cursor.y + 1U - (s->cursor.origin ? s->top : 0);
	unsigned column = s->cursor.x + 1U - (s->cursor.origin ? s->left : 0);

	if (what == POSITION)
		query_reply(vt, "\033[%s%u;%uR", private ? "?" : "", row, column);
	else if (what == HEALTH && !private)
		query_reply(vt, "\033[0n");
	else if (what == COLOUR_SCHEME && private)
		query_reply(vt, "\033[?997;%dn", background_is_dark(vt) ? 1 : 2);
}

static void report_size(struct vt *vt, unsigned what)
{
	enum { AREA_PX = 14, SCREEN_PX, CELL_PX, AREA_CELLS = 18, SCREEN_CELLS };
	unsigned cols = vt->grid.cols, rows = vt->grid.rows;
	unsigned width = vt->facts.cell_width_px ? vt->facts.cell_width_px : DEFAULT_CELL_WIDTH_PX;
	unsigned height =
	        vt->facts.cell_height_px ? vt->facts.cell_height_px : DEFAULT_CELL_HEIGHT_PX;

	if (what == AREA_PX || what == SCREEN_PX)
		query_reply(vt, "\033[%u;%u;%ut", what - 10, rows * height, cols * width);
	else if (what == CELL_PX)
		query_reply(vt, "\033[6;%u;%ut", height, width);
	else if (what == AREA_CELLS || what == SCREEN_CELLS)
		query_reply(vt, "\033[%u;%u;%ut", what - 10, rows, cols);
}

void query_csi(struct vt *vt, uint8_t final)
{
	const struct sequence *seq = &vt->sequence;
	unsigned first = parameter(vt, 0, 0);
	/* An echo of our own answer has more parameters, and must not be answered in turn. */
	bool bare = !first && seq->count == 1;

	switch (SEQUENCE(seq->prefix, seq->intermediate, final)) {
	case 'c':
		if (bare)
			query_device_attributes(vt);
		break;
	case SEQUENCE('>', 0, 'c'):
		if (bare)
			query_reply(vt, "\033[>1;10;0c");
		break;
	case SEQUENCE('=', 0, 'c'):
		if (bare)
			query_reply(vt, "\033P!|00000000\033\\");
		break;
	case SEQUENCE('>', 0, 'q'):
		if (bare)
			query_reply(vt, "\033P>|kolu\033\\");
		break;
	case 'n':
	case SEQUENCE('?', 0, 'n'):
		report_status(vt, seq->prefix, first);
		break;
	case 't':
		report_size(vt, first);
		break;
	case SEQUENCE(0, '$', 'p'):
	case SEQUENCE('?', '$', 'p'):
		query_reply(vt, "\033[%s%u;%u$y", seq->prefix ? "?" : "", first,
		            modes_report(vt, seq->prefix, first));
		break;
	case SEQUENCE('?', 0, 'm'):
		if (first == 4)
			query_reply(vt, "\033[>4;%um", vt->s.modify_other_keys);
		break;
	case SEQUENCE('?', 0, 'u'):
		/* The answer "CSI ? 0 u" differs from the query only by its length. */
		if (vt->s.offset - seq->start == 4U + seq->deferred_count &&
		    vt->facts.kitty_keyboard != FACTS_KITTY_ABSENT)
			query_reply(vt, "\033[?%uu", keyboard_flags(vt));
		break;
	default:
		break;
	}
}

/* DECRQSS. */
static void report_setting(struct vt *vt, struct bytes name)
{
	const struct state *s = &vt->s;
	AUTO(buf_free) struct buf value = { 0 };

	if (field_is(name, "m"))
		style_parameters(&s->cursor.pen, &value);
	else if (field_is(name, "r"))
		buf_printf(&value, "%u;%u", s->top + 1U, s->bottom + 1U);
	else if (field_is(name, "s"))
		buf_printf(&value, "%u;%u", s->left + 1U, s->right + 1U);
	else if (field_is(name, " q"))
		buf_printf(&value, "%u", s->cursor_shape);
	else if (field_is(name, "\"q"))
		buf_puts(&value, s->cursor.pen.attributes & STYLE_PROTECTED ? "1" : "0");
	else if (field_is(name, "\"p"))
		buf_puts(&value, "62;1");

	if (value.len)
		query_reply(vt, "\033P1$r%s%.*s\033\\", buf_str(&value), (int)name.len, name.ptr);
	else
		query_reply(vt, "\033P0$r\033\\");
}

void query_dcs(struct vt *vt, struct bytes text)
{
	if (field_strip(&text, "$q"))
		report_setting(vt, text);
	else if (field_strip(&text, "+q")) /* XTGETTCAP: terminfo has all that there is to know */
		query_reply(vt, "\033P0+r\033\\");
}
