#include "padi/sensors/agents/line.h"

#include "proto/lib/utf8.h"

void line_set(char *out, size_t size, struct bytes text)
{
	AUTO(buf_free) struct buf line = { 0 };

	text.len = MIN(text.len, size + UTF8_MAX);
	utf8_printable(&line, text);
	const char *from = buf_str(&line);
	from += strspn(from, " ");
	size_t len = MIN(strlen(from), size - 1);
	while (len && ((from[len] & 0xc0) == 0x80 || from[len - 1] == ' '))
		len--;
	memcpy(out, from, len);
	out[len] = 0;
}
