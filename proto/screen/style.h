/* style.h: how a cell looks. All zero is the default. These values are stored in rows and images,
 * so none of them is ever renumbered. */
#pragma once
#include <assert.h>

#include "proto/lib/buf.h"

/* A colour is a kind with a value in its low 24 bits. */
enum colour_kind {
	COLOUR_DEFAULT = 0,
	COLOUR_BASIC = 1 << 24,   /* 0 to 15, from SGR 30-37, 90-97 and their backgrounds */
	COLOUR_INDEXED = 2 << 24, /* 0 to 255, from SGR 38;5 */
	COLOUR_RGB = 3 << 24,     /* 0xRRGGBB */
	COLOUR_VALUE = (1 << 24) - 1,
};

enum style_attribute {
	STYLE_BOLD = 1 << 0,
	STYLE_DIM = 1 << 1,
	STYLE_ITALIC = 1 << 2,
	STYLE_BLINK = 1 << 3,
	STYLE_INVERSE = 1 << 4,
	STYLE_INVISIBLE = 1 << 5,
	STYLE_STRIKE = 1 << 6,
	STYLE_OVERLINE = 1 << 7,
	STYLE_UNDERLINE_SHIFT = 8,
	STYLE_UNDERLINE = 7 << STYLE_UNDERLINE_SHIFT, /* n of SGR 4:n */
	STYLE_UNDERLINE_KINDS = 6,
	STYLE_PROTECTED = 1 << 11, /* from selective erases (DECSCA) */
	STYLE_ATTRIBUTES = (1 << 12) - 1,
};

struct style {
	uint32_t foreground, background, underline_colour;
	uint16_t attributes;
	uint16_t link; /* a live emulator's handle; 0 in whatever is stored or read */
};
static_assert(sizeof(struct style) == 16, "a stored format");

static inline bool style_equal(const struct style *a, const struct style *b)
{
	return !memcmp(a, b, sizeof *a);
}

static inline bool style_is_default(const struct style *style)
{
	return style_equal(style, &(struct style){ 0 });
}

/* Whether a space in this style differs to the eye from an empty cell. */
static inline bool style_marks_blanks(const struct style *style)
{
	return style->background || (style->attributes & (STYLE_INVERSE | STYLE_UNDERLINE |
	                                                  STYLE_STRIKE | STYLE_OVERLINE));
}

bool style_valid(const struct style *style);

/* Append the SGR parameters that select a valid style whatever was selected before: "0;1;31". */
void style_parameters(const struct style *style, struct buf *out);
/* The same as a whole sequence. */
void style_select(const struct style *style, struct buf *out);
