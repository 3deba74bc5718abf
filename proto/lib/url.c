#include "proto/lib/url.h"

#include <ctype.h>

#include "proto/lib/buf.h"

char *url_unescape(const char *text)
{
	AUTO(buf_free) struct buf out = { 0 };

	for (; *text; text++) {
		long byte = (uint8_t)*text;

		if (byte == '%') {
			if (!isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
				return NULL;
			byte = strtol((char[]){ text[1], text[2], 0 }, NULL, 16);
			text += 2;
		}
		if (!byte)
			return NULL;
		buf_byte(&out, (uint8_t)byte);
	}
	return out.len ? xstrdup(buf_str(&out)) : NULL;
}

char *url_file_path(const char *url)
{
	const char *path =
	        starts_with(url, "file://") ? strchr(url + strlen("file://"), '/') : NULL;

	return path ? url_unescape(path) : NULL;
}
