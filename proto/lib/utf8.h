/* utf8.h: encode and decode UTF-8, and repair text for display. */
#pragma once
#include "proto/lib/buf.h"

enum { UTF8_MAX = 4, UTF8_REPLACEMENT = 0xfffd };

/* The length of the well-formed character that starts in, or 0 if there is none. */
size_t utf8_decode(struct bytes in, uint32_t *code_out);
bool utf8_valid(struct bytes in);
/* The greatest length, up to max and to in.len, that splits no character. */
size_t utf8_whole_length(struct bytes in, size_t max);
/* How many bytes at the end begin a character that further bytes could complete. */
size_t utf8_unfinished_length(struct bytes in);
/* Without the byte-order mark that some editors start a file with. */
struct bytes utf8_skip_bom(struct bytes in);
/* Append in with each malformed byte replaced by U+FFFD. */
void utf8_repair(struct buf *out, struct bytes in);
/* The same, and each control character becomes a space, so that the text is safe on a terminal. */
void utf8_printable(struct buf *out, struct bytes in);

static inline size_t utf8_encode(uint32_t code, uint8_t out[static UTF8_MAX])
{
	if (code < 0x80) {
		out[0] = (uint8_t)code;
		return 1;
	}
	size_t len = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

	for (size_t i = len - 1; i > 0; i--, code >>= 6)
		out[i] = 0x80 | (code & 0x3f);
	out[0] = (uint8_t)((0xf00U >> len) | code);
	return len;
}
