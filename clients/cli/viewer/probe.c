#include "clients/cli/viewer/probe.h"

#include <stdio.h>

#include "proto/keys/tokenizer.h"

void probe_ask(struct probe *p, bool with_cursor, struct buf *out)
{
	const char *term = getenv("TERM");

	/* The Linux console would print these. */
	if (!term || !starts_with(term, "linux")) {
		buf_puts(out, "\33]10;?\33\\\33]11;?\33\\\33]12;?\33\\");
		for (int i = 0; i < FACTS_PALETTE; i++)
			buf_printf(out, "\33]4;%d;?\33\\", i);
		buf_puts(out, "\33[16t\33[?u\33[>q");
	}
	probe_ask_briefly(p, with_cursor, out);
}

void probe_ask_briefly(struct probe *p, bool with_cursor, struct buf *out)
{
	buf_printf(out, "%s\33[c", with_cursor ? "\33[6n" : "");
	p->cursors_asked += with_cursor;
	p->unanswered++;
}

bool probe_is_light(const struct probe *p)
{
	uint32_t rgb = p->facts.colours[FACTS_BACKGROUND];

	return 3 * (rgb >> 16 & 0xff) + 6 * (rgb >> 8 & 0xff) + (rgb & 0xff) > 10 * 0x80;
}

/* rgb:R/G/B, with one to four hex digits each. 0 if it is anything else. */
static uint32_t read_colour(const char *text)
{
	uint32_t rgb = 0;

	if (!starts_with(text, "rgb") || !(text = strchr(text, ':')))
		return 0;
	for (int i = 0; i < 3; i++) {
		size_t digits = strspn(++text, "0123456789abcdefABCDEF");

		if (digits < 1 || digits > 4 || (i < 2 && text[digits] != '/'))
			return 0;
		unsigned long most = (1UL << 4 * digits) - 1;
		rgb = rgb << 8 |
		      (uint32_t)((MIN(strtoul(text, NULL, 16), most) * 255 + most / 2) / most);
		text += digits;
	}
	return FACTS_KNOWN | rgb;
}

static bool take_colour(struct probe *p, struct bytes osc)
{
	AUTO(freep) char *text = xstrndup((const char *)osc.ptr, osc.len);
	uint32_t code = key_token_parameter(osc, 0, 0, 0);
	uint32_t index = code == 4 ? key_token_parameter(osc, 1, 0, UINT32_MAX)
	                           : FACTS_FOREGROUND + code - 10;
	const char *colour = strrchr(text, ';');

	if (code != 4 && (code < 10 || code > 12))
		return false;
	if (colour && index < (code == 4 ? FACTS_PALETTE : FACTS_COLOURS))
		p->facts.colours[index] = read_colour(colour + 1);
	return true;
}

/* DCS > | name ST */
static bool take_name(struct probe *p, struct bytes dcs)
{
	if (!bytes_start_with(dcs, "\33P>|"))
		return false;
	AUTO(freep) char *text = xstrndup((const char *)dcs.ptr + 4, dcs.len - 4);

	snprintf(p->name, sizeof p->name, "%.*s", (int)strcspn(text, "\33\a"), text);
	return true;
}

bool probe_take(struct probe *p, struct bytes sequence)
{
	if (!p->unanswered || sequence.len < 4 || sequence.ptr[0] != '\33')
		return false;
	if (sequence.ptr[1] == ']')
		return take_colour(p, sequence);
	if (sequence.ptr[1] != '[')
		return take_name(p, sequence);

	bool private = sequence.ptr[2] == '?';
	uint8_t final = sequence.ptr[sequence.len - 1];
	uint32_t first = key_token_parameter(sequence, 0, 0, 0);
	if (private && final == 'c') {
		p->facts.kitty_keyboard =
		        p->kitty_answered ? FACTS_KITTY_PRESENT : FACTS_KITTY_ABSENT;
		p->unanswered--;
		p->has_answered = true;
	} else if (private && final == 'u') {
		p->kitty_answered = true;
	} else if (final == 't' && first == 6) {
		p->facts.cell_height_px = (uint16_t)key_token_parameter(sequence, 1, 0, 0);
		p->facts.cell_width_px = (uint16_t)key_token_parameter(sequence, 2, 0, 0);
	} else if (final == 'R' && p->cursors_asked) {
		p->cursor_row = MAX(first, 1) - 1;
		p->cursors_asked--;
	} else {
		return false;
	}
	return true;
}
