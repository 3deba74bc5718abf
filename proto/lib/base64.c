#include "proto/lib/base64.h"

static const char DIGITS[64] = BASE64_DIGITS;

void base64_encode(struct bytes data, struct buf *out)
{
	for (size_t at = 0; at < data.len; at += 3) {
		size_t len = MIN(data.len - at, 3);
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (i < len ? data.ptr[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			buf_byte(out, i <= len ? (uint8_t)DIGITS[group >> (18 - 6 * i) & 63] : '=');
	}
}

size_t base64_decode(struct bytes text, struct buf *out)
{
	unsigned bits = 0, held = 0;
	size_t count = 0;

	for (const char *digit;
	     count < text.len && (digit = memchr(DIGITS, text.ptr[count], sizeof DIGITS));
	     count++) {
		bits = (bits & 0xff) << 6 | (unsigned)(digit - DIGITS);
		held += 6;
		if (held >= 8) {
			held -= 8;
			buf_byte(out, (uint8_t)(bits >> held));
		}
	}
	return count;
}
