/* viewer_tty_facts.h: what a viewer found out about its real terminal. Zero means unknown. */
#pragma once
#include <stdint.h>

enum {
	FACTS_PALETTE = 16, /* colours 0 to 15 come first in facts.colours */
	FACTS_FOREGROUND = FACTS_PALETTE,
	FACTS_BACKGROUND,
	FACTS_CURSOR,
	FACTS_COLOURS,
	FACTS_KNOWN = 1 << 24, /* set in a colour, beside 0xRRGGBB */
};

struct facts {
	uint32_t colours[FACTS_COLOURS];
	enum { FACTS_KITTY_UNKNOWN, FACTS_KITTY_PRESENT, FACTS_KITTY_ABSENT } kitty_keyboard;
	uint16_t cell_width_px, cell_height_px;
};
