#include "proto/screen/style.h"

static bool colour_valid(uint32_t colour)
{
	uint32_t value = colour & COLOUR_VALUE;

	switch (colour - value) {
	case COLOUR_DEFAULT:
		return value == 0;
	case COLOUR_BASIC:
		return value < 16;
	case COLOUR_INDEXED:
		return value < 256;
	default:
		return colour - value == COLOUR_RGB;
	}
}

static unsigned underline_kind(const struct style *style)
{
	return (style->attributes & STYLE_UNDERLINE) >> STYLE_UNDERLINE_SHIFT;
}

bool style_valid(const struct style *style)
{
	return colour_valid(style->foreground) && colour_valid(style->background) &&
	       colour_valid(style->underline_colour) &&
	       (style->underline_colour & ~COLOUR_VALUE) != COLOUR_BASIC &&
	       style->attributes <= STYLE_ATTRIBUTES &&
	       underline_kind(style) < STYLE_UNDERLINE_KINDS && !style->link;
}

/* printf would be most of the cost of painting a coloured history. */
static void add_parameter(struct buf *out, char separator, uint8_t value)
{
	buf_byte(out, (uint8_t)separator);
	if (value >= 100)
		buf_byte(out, '0' + value / 100);
	if (value >= 10)
		buf_byte(out, '0' + value / 10 % 10);
	buf_byte(out, '0' + value % 10);
}

/* Underline colours take colons, so that a terminal without them skips their values too. */
static void add_colour(struct buf *out, uint32_t colour, uint8_t base, char separator)
{
	uint32_t value = colour & COLOUR_VALUE;

	if (!colour)
		return;
	if (colour - value == COLOUR_BASIC) {
		add_parameter(out, ';', value < 8 ? base + value : base + 60 + value - 8);
		return;
	}
	add_parameter(out, ';', base + 8);
	if (colour - value == COLOUR_INDEXED) {
		add_parameter(out, separator, 5);
	} else {
		buf_puts(out, separator == ':' ? ":2:" : ";2");
		add_parameter(out, separator, value >> 16);
		add_parameter(out, separator, value >> 8);
	}
	add_parameter(out, separator, value);
}

void style_parameters(const struct style *style, struct buf *out)
{
	static const uint8_t parameter_of_bit[] = { 1, 2, 3, 5, 7, 8, 9, 53 };

	buf_byte(out, '0');
	for (unsigned bits = style->attributes & 0xff; bits; bits &= bits - 1)
		add_parameter(out, ';', parameter_of_bit[__builtin_ctz(bits)]);
	if (underline_kind(style))
		add_parameter(out, ';', 4);
	if (underline_kind(style) > 1)
		add_parameter(out, ':', underline_kind(style));
	add_colour(out, style->foreground, 30, ';');
	add_colour(out, style->background, 40, ';');
	add_colour(out, style->underline_colour, 50, ':');
}

void style_select(const struct style *style, struct buf *out)
{
	buf_byte(out, '\033');
	buf_byte(out, '[');
	style_parameters(style, out);
	buf_byte(out, 'm');
}
