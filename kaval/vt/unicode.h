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

/* What code does when it follows cluster, which is valid UTF-8 and not empty. */
enum unicode_join unicode_join(struct bytes cluster, uint32_t code);
