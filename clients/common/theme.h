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

/* "Solarized Dark" is solarized-dark. The failure, of kind "unknown-theme", lists them. */
const struct theme *theme_find(const char *name, struct error *err);
/* A colour of a struct style; unset stands for the default one. */
uint32_t theme_colour(const struct theme *theme, uint32_t colour, uint32_t unset);
