#include "padi/sensors/agents/transcript_text_match.h"

#include <ctype.h>

#include "proto/lib/utf8.h"

enum { COMPARED_BYTES = 40, NAME_START_BYTES = 20 };

void text_match_letters(struct bytes text, struct buf *out)
{
	while (text.len) {
		uint32_t code = 0;
		size_t len = MAX(utf8_decode(text, &code), 1);

		/* U+2000 to U+2E7F are punctuation, symbols and box drawing. */
		if (code < 0x80 ? isalnum((int)code)
		                : code >= 0xc0 && (code < 0x2000 || code >= 0x2e80))
			buf_add(out, text.ptr, len);
		text = bytes_skip(text, len);
	}
}

bool text_match_screen(const struct buf *screen_letters, const char *text, size_t min_bytes)
{
	AUTO(buf_free) struct buf letters = { 0 };
	struct bytes screen = buf_bytes(screen_letters);

	text_match_letters(bytes_of(text ? text : ""), &letters);
	size_t len = MIN(letters.len, COMPARED_BYTES);
	return len && len >= min_bytes &&
	       (memmem(screen.ptr, screen.len, letters.ptr, len) ||
	        memmem(screen.ptr, screen.len, letters.ptr + letters.len - len, len));
}

/* The name must be a whole part: the title "Name (fork #1)" does not match "Name". */
bool text_match_title(const char *name, const char *title)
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
