/* pattern_repair_utf8 (pattern.h): make any bytes valid UTF-8, in place and quickly. */
#include "proto/lib/utf8.h"
#include "proto/verbs/pattern.h"

enum { STRIDE = 64 };

/* These two have no branches, so that the compiler makes vector code of them. */
static bool stride_is_ascii(const uint8_t *text)
{
	uint8_t bits = 0;

	for (int i = 0; i < STRIDE; i++)
		bits |= text[i];
	return bits < 0x80;
}

/* Whether each byte is valid after the three before it. The last character may be unfinished. */
static bool stride_is_utf8(const uint8_t *text)
{
	uint8_t bad = 0;

	for (int i = 0; i < STRIDE; i++) {
		uint8_t byte = text[i], before = text[i - 1];
		uint8_t due = (before >= 0xc0) | (text[i - 2] >= 0xe0) | (text[i - 3] >= 0xf0);

		bad |= (due ^ ((byte & 0xc0) == 0x80)) | ((byte & 0xfe) == 0xc0) | (byte > 0xf4) |
		       ((before == 0xe0) & (byte < 0xa0)) | ((before == 0xed) & (byte > 0x9f)) |
		       ((before == 0xf0) & (byte < 0x90)) | ((before == 0xf4) & (byte > 0x8f));
	}
	return !bad;
}

/* The length of a prefix that is certainly valid, or 0. text starts a character, and the three
 * bytes before it must be readable. */
static size_t valid_length(const uint8_t *text)
{
	size_t len = STRIDE - 1;

	if (stride_is_ascii(text))
		return STRIDE;
	if (!stride_is_utf8(text))
		return 0;
	while ((text[len] & 0xc0) == 0x80)
		len--;
	return len;
}

/* PCRE2_MATCH_INVALID_UTF would spare us this, but before PCRE2 10.43 it keeps \S, \W and \D from
 * matching anything but ASCII. */
void pattern_repair_utf8(uint8_t *text, size_t len)
{
	uint32_t code;

	for (size_t at = 0; at < len;) {
		size_t valid = at >= UTF8_MAX && len - at >= STRIDE ? valid_length(text + at) : 0;

		at += valid;
		for (size_t stop = MIN(at + STRIDE, len); !valid && at < stop;) {
			size_t size = utf8_decode((struct bytes){ text + at, len - at }, &code);

			if (!size)
				text[at] = PATTERN_SUBSTITUTE;
			at += MAX(size, 1);
		}
	}
}
