/* unicode_class.h: what the width table says of a code point. */
#pragma once

enum unicode_class {
	UNICODE_WIDTH = 3,            /* 0, 1 or 2 columns; 0 joins the cluster before it */
	UNICODE_PICTOGRAPH = 1 << 2,  /* joins a pictograph that ends in a ZWJ */
	UNICODE_MODIFIER = 1 << 3,    /* a skin tone: joins a pictograph */
	UNICODE_REGIONAL = 1 << 4,    /* half of a flag: joins a lone other half */
	UNICODE_KEYCAP = 1 << 5,      /* not a pictograph, but VS16 widens it like one */
	UNICODE_EMOJI_STYLE = 1 << 6, /* VS16 itself */
};

enum { UNICODE_END = 0x110000, UNICODE_BLOCK = 256, UNICODE_VS16 = 0xfe0f };
