#include "clients/common/theme.h"

#include <ctype.h>

#include "proto/screen/style.h"

/* The palettes of Chris Kempson (Tomorrow), Zeno Rocha (Dracula), Pavel Pertsev (Gruvbox), Sven
 * Greb (Nord) and Ethan Schoonover (Solarized), and xterm's. */
/* clang-format off */
const struct theme themes[] = {
	{ "tomorrow-night", "dark", 0xc5c8c6, 0x1d1f21,
	  { 0x000000, 0xcc6666, 0xb5bd68, 0xf0c674, 0x81a2be, 0xb294bb, 0x8abeb7, 0xc5c8c6,
	    0x666666, 0xd54e53, 0xb9ca4a, 0xe7c547, 0x7aa6da, 0xc397d8, 0x70c0b1, 0xeaeaea } },
	{ "tomorrow", "light", 0x4d4d4c, 0xffffff,
	  { 0x000000, 0xc82829, 0x718c00, 0xeab700, 0x4271ae, 0x8959a8, 0x3e999f, 0xd6d6d6,
	    0x8e908c, 0xc82829, 0x718c00, 0xeab700, 0x4271ae, 0x8959a8, 0x3e999f, 0xffffff } },
	{ "dracula", NULL, 0xf8f8f2, 0x282a36,
	  { 0x21222c, 0xff5555, 0x50fa7b, 0xf1fa8c, 0xbd93f9, 0xff79c6, 0x8be9fd, 0xf8f8f2,
	    0x6272a4, 0xff6e6e, 0x69ff94, 0xffffa5, 0xd6acff, 0xff92df, 0xa4ffff, 0xffffff } },
	{ "gruvbox-dark", NULL, 0xebdbb2, 0x282828,
	  { 0x282828, 0xcc241d, 0x98971a, 0xd79921, 0x458588, 0xb16286, 0x689d6a, 0xa89984,
	    0x928374, 0xfb4934, 0xb8bb26, 0xfabd2f, 0x83a598, 0xd3869b, 0x8ec07c, 0xebdbb2 } },
	{ "nord", NULL, 0xd8dee9, 0x2e3440,
	  { 0x3b4252, 0xbf616a, 0xa3be8c, 0xebcb8b, 0x81a1c1, 0xb48ead, 0x88c0d0, 0xe5e9f0,
	    0x4c566a, 0xbf616a, 0xa3be8c, 0xebcb8b, 0x81a1c1, 0xb48ead, 0x8fbcbb, 0xeceff4 } },
	{ "solarized-dark", NULL, 0x839496, 0x002b36,
	  { 0x073642, 0xdc322f, 0x859900, 0xb58900, 0x268bd2, 0xd33682, 0x2aa198, 0xeee8d5,
	    0x586e75, 0xcb4b16, 0x586e75, 0x657b83, 0x839496, 0x6c71c4, 0x93a1a1, 0xfdf6e3 } },
	{ "solarized-light", NULL, 0x657b83, 0xfdf6e3,
	  { 0x073642, 0xdc322f, 0x859900, 0xb58900, 0x268bd2, 0xd33682, 0x2aa198, 0xeee8d5,
	    0x002b36, 0xcb4b16, 0x586e75, 0x657b83, 0x839496, 0x6c71c4, 0x93a1a1, 0xfdf6e3 } },
	{ "xterm", NULL, 0xe5e5e5, 0x000000,
	  { 0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
	    0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff } },
	{ 0 },
};
/* clang-format on */

static bool is_spelling(const char *given, const char *name)
{
	for (; *given && *name; given++, name++)
		if ((strchr(" _", *given) ? '-' : tolower((unsigned char)*given)) != *name)
			return false;
	return *given == *name;
}

const struct theme *theme_find(const char *name, struct error *err)
{
	AUTO(buf_free) struct buf known = { 0 };

	for (const struct theme *t = themes; t->name; t++) {
		if (is_spelling(name, t->name) || (t->alias && is_spelling(name, t->alias)))
			return t;
		buf_printf(&known, "%s%s", known.len ? ", " : "", t->name);
		if (t->alias)
			buf_printf(&known, " (or %s)", t->alias);
	}
	error_set(err, ERR_UNKNOWN_THEME, "there is no theme '%.80s'; choose from %s", name,
	          buf_str(&known));
	return NULL;
}

static uint32_t cube_level(uint32_t step)
{
	return step ? 55 + 40 * step : 0;
}

uint32_t theme_colour(const struct theme *theme, uint32_t colour, uint32_t unset)
{
	uint32_t n = colour & COLOUR_VALUE;

	if (colour == COLOUR_DEFAULT)
		return unset;
	if (colour - n == COLOUR_RGB)
		return n;
	if (n < COUNT(theme->basic))
		return theme->basic[n];
	if (n >= 232)
		return (8 + (n - 232) * 10) * 0x010101;
	n -= 16;
	return cube_level(n / 36) << 16 | cube_level(n / 6 % 6) << 8 | cube_level(n % 6);
}
