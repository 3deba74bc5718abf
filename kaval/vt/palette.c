/* The colours that OSC 4, 10, 11 and 12 set, reset and ask for. */
#include "kaval/vt/fields.h"
#include "kaval/vt/terminal.h"

enum { OSC_INDEXED = 4, OSC_FOREGROUND = 10, OSC_RESET = 100 };

static uint32_t default_colour(unsigned index)
{
	static const uint32_t basic[] = {
		0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
		0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
	};
	static const uint32_t cube[] = { 0, 95, 135, 175, 215, 255 };

	if (index >= PALETTE_FOREGROUND)
		return basic[index == PALETTE_BACKGROUND ? 0 : 7];
	if (index < 16)
		return basic[index];
	if (index >= 232)
		return (8 + (index - 232) * 10) * 0x010101;
	index -= 16;
	return cube[index / 36] << 16 | cube[index / 6 % 6] << 8 | cube[index % 6];
}

uint32_t palette_get(const struct vt *vt, unsigned index)
{
	uint32_t fact = 0;

	if (vt->palette && vt->palette[index])
		return vt->palette[index] & COLOUR_VALUE;
	if (index < FACTS_PALETTE)
		fact = vt->facts.colours[index];
	else if (index >= PALETTE_FOREGROUND)
		fact = vt->facts.colours[FACTS_FOREGROUND + index - PALETTE_FOREGROUND];
	return fact & FACTS_KNOWN ? fact & COLOUR_VALUE : default_colour(index);
}

void palette_set(struct vt *vt, unsigned index, uint32_t rgb)
{
	if (!vt->palette)
		vt->palette = xcalloc(PALETTE_SIZE, sizeof *vt->palette);
	vt->palette[index] = PALETTE_SET | (rgb & COLOUR_VALUE);
}

/* "rgb:R/G/B" or "#RGB", with one to four digits a channel. -1 for anything else. */
static int parse_colour(struct bytes spec)
{
	bool scaled = field_strip(&spec, "rgb:");
	int rgb = 0;

	if (!scaled && (!field_strip(&spec, "#") || spec.len % 3))
		return -1;
	for (size_t left = 3; left; left--) {
		struct bytes digits = scaled ? field_next(&spec, '/')
		                             : (struct bytes){ spec.ptr, spec.len / left };
		int value = field_number(digits, 16), bits = 4 * (int)MIN(digits.len, 5);

		if (value < 0 || bits > 16)
			return -1;
		if (!scaled)
			spec = bytes_skip(spec, digits.len);
		rgb = rgb << 8 | (scaled && bits == 4 ? value * 17 : value << 8 >> bits);
	}
	return spec.len ? -1 : rgb;
}

static void set_or_answer(struct vt *vt, unsigned index, struct bytes spec, struct buf *answer)
{
	if (!field_is(spec, "?")) {
		int rgb = parse_colour(spec);

		if (rgb >= 0)
			palette_set(vt, index, (uint32_t)rgb);
		return;
	}
	uint32_t rgb = palette_get(vt, index);
	if (index < PALETTE_FOREGROUND)
		buf_printf(answer, "\033]4;%u", index);
	else
		buf_printf(answer, "\033]%u", OSC_FOREGROUND + index - PALETTE_FOREGROUND);
	buf_printf(answer, ";rgb:%04x/%04x/%04x%s", (rgb >> 16) * 0x101, (rgb >> 8 & 0xff) * 0x101,
	           (rgb & 0xff) * 0x101, osc_terminator(vt));
}

static void reset(struct vt *vt, unsigned command, struct bytes text)
{
	if (command != OSC_INDEXED) {
		vt->palette[PALETTE_FOREGROUND + command - OSC_FOREGROUND] = 0;
		return;
	}
	if (!text.len)
		memset(vt->palette, 0, PALETTE_FOREGROUND * sizeof *vt->palette);
	while (text.len) {
		int index = field_number(field_next(&text, ';'), 10);

		if (index >= 0 && index < PALETTE_FOREGROUND)
			vt->palette[index] = 0;
	}
}

bool palette_run(struct vt *vt, unsigned command, struct bytes text)
{
	AUTO(buf_free) struct buf answer = { 0 };
	bool asks = field_has(text, '?');

	if (command > OSC_RESET) {
		if (vt->palette)
			reset(vt, command - OSC_RESET, text);
	} else if (command == OSC_INDEXED) {
		while (text.len) {
			int index = field_number(field_next(&text, ';'), 10);
			struct bytes spec = field_next(&text, ';');

			if (index >= 0 && index < PALETTE_FOREGROUND)
				set_or_answer(vt, (unsigned)index, spec, &answer);
		}
	} else {
		/* Further values go to the colours that follow. */
		for (unsigned index = PALETTE_FOREGROUND + command - OSC_FOREGROUND;
		     text.len && index < PALETTE_SIZE; index++)
			set_or_answer(vt, index, field_next(&text, ';'), &answer);
	}
	if (answer.len)
		vt->host.reply(vt->host.context, vt->s.offset, buf_bytes(&answer));
	return !asks;
}
