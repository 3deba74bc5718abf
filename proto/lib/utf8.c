#include "proto/lib/utf8.h"

size_t utf8_decode(struct bytes in, uint32_t *code_out)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	if (!in.len)
		return 0;
	uint32_t code = in.ptr[0];
	if (code < 0x80) {
		*code_out = code;
		return 1;
	}
	size_t len = code >= 0xf0 ? 4 : code >= 0xe0 ? 3 : 2;
	if (code < 0xc0 || code > 0xf4 || in.len < len)
		return 0;
	code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((in.ptr[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (in.ptr[i] & 0x3f);
	}
	if (code < smallest[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	*code_out = code;
	return len;
}

bool utf8_valid(struct bytes in)
{
	for (size_t at = 0; at < in.len;) {
		uint32_t code;
		size_t len = in.ptr[at] < 0x80 ? 1 : utf8_decode(bytes_skip(in, at), &code);

		if (!len)
			return false;
		at += len;
	}
	return true;
}

size_t utf8_whole_length(struct bytes in, size_t max)
{
	if (in.len <= max)
		return in.len;
	for (int i = 1; i < UTF8_MAX && max && (in.ptr[max] & 0xc0) == 0x80; i++)
		max--;
	return max;
}

size_t utf8_unfinished_length(struct bytes in)
{
	for (size_t len = 1; len < UTF8_MAX && len <= in.len; len++) {
		uint8_t lead = in.ptr[in.len - len];
		size_t needed =
		        lead > 0xf4 ? 1 : 1 + (lead >= 0xc2) + (lead >= 0xe0) + (lead >= 0xf0);

		if ((lead & 0xc0) != 0x80)
			return len < needed ? len : 0;
	}
	return 0;
}

struct bytes utf8_skip_bom(struct bytes in)
{
	return bytes_start_with(in, "\ufeff") ? bytes_skip(in, strlen("\ufeff")) : in;
}

static void repair(struct buf *out, struct bytes in, bool keep_controls)
{
	while (in.len) {
		uint32_t code = UTF8_REPLACEMENT;
		size_t len = utf8_decode(in, &code);

		if (!keep_controls && (code < 0x20 || (code >= 0x7f && code < 0xa0)))
			code = ' ';
		size_t written = utf8_encode(code, buf_reserve(out, UTF8_MAX));
		out->len += written;
		in = bytes_skip(in, len ? len : 1);
	}
}

void utf8_repair(struct buf *out, struct bytes in)
{
	repair(out, in, true);
}

void utf8_printable(struct buf *out, struct bytes in)
{
	repair(out, in, false);
}
