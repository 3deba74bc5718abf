/* scan.h: classify bytes a block at a time: with SSE2, or with plain 64-bit arithmetic.
 * A mask has a bit for each of the SCAN_BLOCK bytes, the first byte's lowest. */
#pragma once
#include <endian.h>

#include "proto/screen/style.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_BLOCK = 16, SCAN_STYLES = 8 };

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

static inline unsigned scan_continuations_portable(const uint8_t *block)
{
	uint64_t words[2];

	memcpy(words, block, sizeof words);
	return scan_high_portable(block) & ~(scan_top_bits(le64toh(words[0]) << 1) |
	                                     scan_top_bits(le64toh(words[1]) << 1) << 8);
}

/* The bytes from 0x80 to 0xbf. */
static inline unsigned scan_continuations(const uint8_t *block)
{
#ifdef __SSE2__
	return (unsigned)_mm_movemask_epi8(
	        _mm_cmplt_epi8(_mm_loadu_si128((const void *)block), _mm_set1_epi8(-64)));
#else
	return scan_continuations_portable(block);
#endif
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
	/* As signed bytes, the printable ones are now the lowest. */
	__m128i shifted =
	        _mm_add_epi8(_mm_loadu_si128((const void *)block), _mm_set1_epi8(0x80 - ' '));

	return (unsigned)_mm_movemask_epi8(
	        _mm_cmpgt_epi8(shifted, _mm_set1_epi8(-128 + '~' - ' ')));
#else
	return scan_unprintable_portable(block);
#endif
}

/* Which of SCAN_STYLES styles differ from the one after them. */
static inline unsigned scan_style_changes_portable(const struct style *styles)
{
	unsigned mask = 0;

	for (unsigned i = 0; i < SCAN_STYLES; i++)
		mask |= (unsigned)!style_equal(styles + i, styles + i + 1) << i;
	return mask;
}

static inline unsigned scan_style_changes(const struct style *styles)
{
#ifdef __SSE2__
	__m128i same[SCAN_STYLES];

#pragma GCC unroll 8
	for (unsigned i = 0; i < SCAN_STYLES; i++)
		same[i] = _mm_cmpeq_epi32(_mm_loadu_si128((const void *)(styles + i)),
		                          _mm_loadu_si128((const void *)(styles + i + 1)));
	/* Narrow each style to four bytes, which are all ones if it is the same, and then to one.
	 */
	__m128i low = _mm_packs_epi16(_mm_packs_epi32(same[0], same[1]),
	                              _mm_packs_epi32(same[2], same[3]));
	__m128i high = _mm_packs_epi16(_mm_packs_epi32(same[4], same[5]),
	                               _mm_packs_epi32(same[6], same[7]));
	__m128i ones = _mm_set1_epi8(-1);
	__m128i all = _mm_packs_epi32(_mm_cmpeq_epi32(low, ones), _mm_cmpeq_epi32(high, ones));

	return ~(unsigned)_mm_movemask_epi8(_mm_packs_epi16(all, all)) & 0xff;
#else
	return scan_style_changes_portable(styles);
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
