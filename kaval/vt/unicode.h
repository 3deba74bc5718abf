/* unicode.h: the width policy: how many columns a character takes, and what joins a cluster. */
#pragma once
#include "kaval/vt/unicode_class.h"
#include "proto/base/base.h"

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

/* False if a character of this class always starts a cluster. */
static inline bool unicode_may_join(unsigned class)
{
	return class - 1 > 1; /* neither a plain 1 nor a plain 2 */
}

/* unicode_join, for a caller that has the cluster's first code point and the class of code. */
static inline enum unicode_join unicode_join_to(uint32_t base, struct bytes cluster, uint32_t code,
                                                unsigned class)
{
	unsigned wanted = 0;

	if (code == UNICODE_VS16)
		wanted = UNICODE_PICTOGRAPH | UNICODE_KEYCAP;
	else if ((class & UNICODE_MODIFIER) ||
	         ((class & UNICODE_PICTOGRAPH) && cluster.len > 3 &&
	          !memcmp(cluster.ptr + cluster.len - 3, "\u200d", 3)))
		wanted = UNICODE_PICTOGRAPH;
	else if ((class & UNICODE_REGIONAL) && cluster.len == 4)
		wanted = UNICODE_REGIONAL;

	if (unicode_class(base) & wanted)
		return UNICODE_JOINS_WIDE;
	return class & UNICODE_WIDTH ? UNICODE_APART : UNICODE_JOINS;
}

/* What code does when it follows cluster, which is valid UTF-8. */
enum unicode_join unicode_join(struct bytes cluster, uint32_t code);
