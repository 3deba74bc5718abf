/* theme.h: the colours in which a screenshot is drawn. */
#pragma once
#include "proto/lib/error.h"

/* Each colour is 0xRRGGBB. */
struct theme {
	const char *name;
	const char *alias; /* may be NULL */
	uint32_t foreground, background;
	uint32_t basic[16];
};

/* The default is first. Ends at a row without a name. */
extern const struct theme themes[];

/* Ignores case, and takes a space or _ for a dash. ERR_UNKNOWN_THEME lists the themes. */
const struct theme *theme_find(const char *name, struct error *err);
/* The RGB value of a colour in a struct style. COLOUR_DEFAULT gives `unset`. */
uint32_t theme_colour(const struct theme *theme, uint32_t colour, uint32_t unset);
