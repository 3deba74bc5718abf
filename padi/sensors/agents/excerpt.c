#include "padi/sensors/agents/excerpt.h"

#include <ctype.h>

#include "proto/lib/utf8.h"

enum { EXCERPT_BYTES = 40, NAME_START_BYTES = 20 };

void excerpt_letters(struct bytes text, struct buf *out)
{
	while (text.len) {
		uint32_t code = 0;
		size_t len = MAX(utf8_decode(text, &code), 1);

		if (code < 0x80 ? isalnum((int)code)
		                : code >= 0xc0 && (code < 0x2000 || code >= 0x2e80))
			buf_add(out, text.ptr, len);
		text = bytes_skip(text, len);
	}
}

bool excerpt_is_shown(const struct buf *screen_letters, const char *text, size_t least)
{
	AUTO(buf_free) struct buf letters = { 0 };
	struct bytes screen = buf_bytes(screen_letters);

	excerpt_letters(bytes_of(text ? text : ""), &letters);
	size_t len = MIN(letters.len, EXCERPT_BYTES);
	return len && len >= least &&
	       (memmem(screen.ptr, screen.len, letters.ptr, len) ||
	        memmem(screen.ptr, screen.len, letters.ptr + letters.len - len, len));
}

/* The title of "Name (fork #1)" does not show "Name". */
bool excerpt_is_in_title(const char *name, const char *title)
{
	size_t len = MIN(strlen(name), NAME_START_BYTES);
	const char *at = len ? memmem(title, strlen(title), name, len) : NULL;

	if (!at)
		return false;
	while (name[len] && name[len] == at[len])
		len++;
	const char *rest = at + len + strspn(at + len, " ");
	return !*rest || *rest == '|' || *rest == '.' || starts_with(rest, "…");
}
