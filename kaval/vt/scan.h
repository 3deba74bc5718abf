/* scan.h: classify bytes a block at a time: with SSE2, or with plain 64-bit arithmetic.
 * A mask has a bit for each of the SCAN_BLOCK bytes, the first byte's lowest. */
#pragma once
#include <endian.h>

#include "proto/screen/style.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_BLOCK = 16 };

static inline bool scan_is_printable(uint8_t byte)
{
	return (uint8_t)(byte - ' ') <= '~' - ' ';
}

static inline unsigned scan_top_bits(uint64_t word)
{
	return (word & 0x8080808080808080U) * 0x0002040810204081U >> 56;
}

static inline unsigned scan_high_portable(const uint8_t *block)
{
	uint64_t words[2];

	memcpy(words, block, sizeof words);
	return scan_top_bits(le64toh(words[0])) | scan_top_bits(le64toh(words[1])) << 8;
}

static inline unsigned scan_unprintable_portable(const uint8_t *block)
{
	const uint64_t ones = UINT64_MAX / 255;
	unsigned mask = 0;

	for (unsigned at = 0; at < SCAN_BLOCK; at += 8) {
		uint64_t word;

		memcpy(&word, block + at, sizeof word);
		word = le64toh(word);
		uint64_t low = word & ones * 0x7f; /* so that no sum carries into the next byte */
		mask |= scan_top_bits(word | (low + ones) | ~(low + ones * (0x80 - ' '))) << at;
	}
	return mask;
}

/* The bytes from 0x80 up. */
static inline unsigned scan_high(const uint8_t *block)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8(_mm_loadu_si128((const void *)block));
#else
	return scan_high_portable(block);
#endif
}

/* The bytes outside 0x20 to 0x7e. */
static inline unsigned scan_unprintable(const uint8_t *block)
{
#ifdef __SSE2__
	__m128i shifted = _mm_add_epi8(_mm_loadu_si128((const void *)block), _mm_set1_epi8(1));

	return (unsigned)_mm_movemask_epi8(_mm_cmplt_epi8(shifted, _mm_set1_epi8(' ' + 1)));
#else
	return scan_unprintable_portable(block);
#endif
}

/* How many printable ASCII bytes [from, end) starts with. */
static inline size_t scan_printable(const uint8_t *from, const uint8_t *end)
{
	const uint8_t *at = from;

	for (; end - at >= SCAN_BLOCK; at += SCAN_BLOCK) {
		unsigned mask = scan_unprintable(at);

		if (mask)
			return (size_t)(at - from) + (size_t)__builtin_ctz(mask);
	}
	while (at < end && scan_is_printable(*at))
		at++;
	return (size_t)(at - from);
}
