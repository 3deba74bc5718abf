#include "clients/cli/harmless.h"

#include "proto/base/utf8.h"

static bool has_at(struct bytes text, size_t at, const char *wanted)
{
	return text.len - at >= strlen(wanted) && !memcmp(text.ptr + at, wanted, strlen(wanted));
}

/* The length of what may pass at the front of text, which starts with a control character. */
static size_t allowed(struct bytes text)
{
	size_t at = 2;

	if (*text.ptr == '\n' || *text.ptr == '\t' || has_at(text, 0, "\r\n"))
		return 1;
	if (!has_at(text, 0, "\33["))
		return 0;
	while (at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= ';')
		at++;
	return has_at(text, at, "m") ? at + 1 : 0;
}

void harmless_add(struct buf *out, struct bytes text)
{
	while (text.len) {
		size_t len = 0;

		while (len < text.len && text.ptr[len] >= ' ')
			len++;
		if (len)
			utf8_printable(out, (struct bytes){ text.ptr, len });
		else if ((len = allowed(text)))
			buf_add(out, text.ptr, len);
		else
			buf_byte(out, ' ');
		text = bytes_skip(text, MAX(len, 1));
	}
}
