/* SGR: change the *pen*, the colours and attributes that new text gets. */
#include "kaval/vt/terminal.h"

enum { EXTENDED_RGB = 2, EXTENDED_INDEXED = 5 };

static void set_underline(struct style *pen, unsigned kind)
{
	pen->attributes &= ~STYLE_UNDERLINE;
	pen->attributes |= (kind < STYLE_UNDERLINE_KINDS ? kind : 1) << STYLE_UNDERLINE_SHIFT;
}

/* Read what follows a 38, 48 or 58, and return how many of the n values that took. A colour that
 * is cut short or out of range changes nothing. */
static inline unsigned set_extended(uint32_t *colour, const uint16_t *values, unsigned n,
                                    bool colons)
{
	if (n >= 2 && values[0] == EXTENDED_INDEXED) {
		if (values[1] <= UINT8_MAX)
			*colour = COLOUR_INDEXED | values[1];
		return 2;
	}
	if (n >= 4 && values[0] == EXTENDED_RGB) {
		const uint16_t *rgb = values + (colons && n > 4 ? 2 : 1); /* past a colour space */

		if ((rgb[0] | rgb[1] | rgb[2]) <= UINT8_MAX)
			*colour = COLOUR_RGB | rgb[0] << 16 | rgb[1] << 8 | rgb[2];
		return 4;
	}
	return n;
}

static void set_simple(struct style *pen, unsigned value)
{
	enum { SINGLE = 1 << STYLE_UNDERLINE_SHIFT, DOUBLE = 2 << STYLE_UNDERLINE_SHIFT };
	static const struct {
		uint16_t set, clear;
	} attributes[56] = {
		[1] = { STYLE_BOLD, 0 },
		[2] = { STYLE_DIM, 0 },
		[3] = { STYLE_ITALIC, 0 },
		[4] = { SINGLE, STYLE_UNDERLINE },
		[5] = { STYLE_BLINK, 0 },
		[6] = { STYLE_BLINK, 0 },
		[7] = { STYLE_INVERSE, 0 },
		[8] = { STYLE_INVISIBLE, 0 },
		[9] = { STYLE_STRIKE, 0 },
		[21] = { DOUBLE, STYLE_UNDERLINE },
		[22] = { 0, STYLE_BOLD | STYLE_DIM },
		[23] = { 0, STYLE_ITALIC },
		[24] = { 0, STYLE_UNDERLINE },
		[25] = { 0, STYLE_BLINK },
		[27] = { 0, STYLE_INVERSE },
		[28] = { 0, STYLE_INVISIBLE },
		[29] = { 0, STYLE_STRIKE },
		[53] = { STYLE_OVERLINE, 0 },
		[55] = { 0, STYLE_OVERLINE },
	};

	switch (value) {
	case 0:
		pen_reset(pen);
		break;
	case 30 ... 37:
		pen->foreground = COLOUR_BASIC | (value - 30);
		break;
	case 39:
		pen->foreground = COLOUR_DEFAULT;
		break;
	case 40 ... 47:
		pen->background = COLOUR_BASIC | (value - 40);
		break;
	case 49:
		pen->background = COLOUR_DEFAULT;
		break;
	case 59:
		pen->underline_colour = COLOUR_DEFAULT;
		break;
	case 90 ... 97:
		pen->foreground = COLOUR_BASIC | (value - 90 + 8);
		break;
	case 100 ... 107:
		pen->background = COLOUR_BASIC | (value - 100 + 8);
		break;
	default:
		if (value < COUNT(attributes))
			pen->attributes = (pen->attributes & ~attributes[value].clear) |
			                  attributes[value].set;
	}
}

__attribute__((noinline)) static void apply_all(struct style *pen, const struct sequence *sequence)
{
	for (unsigned i = 0, count = sequence->count; i < count; i++) {
		const uint16_t *values = sequence->parameters + i;
		unsigned parts = 0; /* how many values hang on this one by colons */

		while (sequence->colons && i + parts + 1 < count &&
		       (sequence->colons >> (i + parts + 1) & 1))
			parts++;
		if (*values == 38 || *values == 48 || *values == 58) {
			uint32_t *colour = *values == 38   ? &pen->foreground
			                   : *values == 48 ? &pen->background
			                                   : &pen->underline_colour;
			unsigned taken = set_extended(colour, values + 1,
			                              parts ? parts : count - i - 1, parts);

			i += parts ? parts : taken;
		} else if (parts) {
			if (*values == 4)
				set_underline(pen, values[1]);
			i += parts;
		} else {
			set_simple(pen, *values);
		}
	}
}

void sgr_apply(struct style *pen, const struct sequence *sequence)
{
	const uint16_t *values = sequence->parameters;
	unsigned count = sequence->count;

	/* Most are a reset or a lone foreground. */
	if (count == 1 && !values[0])
		pen_reset(pen);
	else if (values[0] == 38 && !sequence->colons &&
	         count == (values[1] == EXTENDED_RGB ? 5 : 3))
		set_extended(&pen->foreground, values + 1, count - 1, false);
	else
		apply_all(pen, sequence);
}
