/* unicode.h: the width policy: how many columns a character takes, and what joins a cluster. */
#pragma once
#include "kaval/vt/unicode_class.h"
#include "proto/lib/base.h"

extern const uint8_t unicode_block_of[], unicode_blocks[];

/* code is below UNICODE_END. */
static inline unsigned unicode_class(uint32_t code)
{
	return unicode_blocks[unicode_block_of[code / UNICODE_BLOCK] * UNICODE_BLOCK +
	                      code % UNICODE_BLOCK];
}

enum unicode_join {
	UNICODE_APART,
	UNICODE_JOINS,
	UNICODE_JOINS_WIDE, /* and the cluster then takes two columns */
};

static inline bool unicode_ends_in_zwj(struct bytes text)
{
	return text.len > 3 && !memcmp(text.ptr + text.len - 3, "\u200d", 3);
}

/* False if a character of this class always starts a cluster. */
static inline bool unicode_may_join(unsigned class)
{
	return class - 1 > 1; /* neither a plain 1 nor a plain 2 */
}

/* unicode_join, given the classes of the cluster's first code point and of the new one. */
static inline enum unicode_join unicode_join_classes(unsigned base, struct bytes cluster,
                                                     unsigned class)
{
	unsigned wanted = 0;

	if (class & UNICODE_EMOJI_STYLE)
		wanted = UNICODE_PICTOGRAPH | UNICODE_KEYCAP;
	else if ((class & UNICODE_MODIFIER) ||
	         ((class & UNICODE_PICTOGRAPH) && unicode_ends_in_zwj(cluster)))
		wanted = UNICODE_PICTOGRAPH;
	else if ((class & UNICODE_REGIONAL) && cluster.len == 4)
		wanted = UNICODE_REGIONAL;

	if (base & wanted)
		return UNICODE_JOINS_WIDE;
	return class & UNICODE_WIDTH ? UNICODE_APART : UNICODE_JOINS;
}

/* What code does when it follows cluster, which is valid UTF-8. */
enum unicode_join unicode_join(struct bytes cluster, uint32_t code);
