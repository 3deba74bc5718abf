#include "padi/git/remote_url.h"

#include "proto/lib/buf.h"

/* The @ before the host, or NULL. The URL runs from start, which is just after its ://, to end. */
static const char *end_of_user(const char *start, const char *end)
{
	size_t len = strcspn(start, "/ \t\r\n");
	const char *at = memrchr(start, '@', len), *colon = memrchr(start, ':', len);

	if (at || !colon || colon + 1 + strspn(colon + 1, "0123456789") == start + len)
		return at;
	/* What follows the colon is not a port, so it is a password with an unescaped slash. */
	return memrchr(start, '@', (size_t)(end - start));
}

char *remote_url_redact(const char *text)
{
	struct buf out = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		const char *rest = mark + 3, *end = rest + strcspn(rest, " \t\r\n");
		const char *at = end_of_user(rest, end);
		bool ssh = mark - text >= 3 && !memcmp(mark - 3, "ssh", 3);

		buf_add(&out, text, (size_t)(rest - text));
		if (at && ssh) {
			buf_add(&out, rest, strcspn(rest, ":@"));
			buf_byte(&out, '@');
		}
		if (at)
			rest = at + 1;
		buf_add(&out, rest, strcspn(rest, "? \t\r\n"));
		text = end;
	}
	buf_puts(&out, text);
	return buf_str(&out);
}

bool remote_url_has_host(const char *url)
{
	size_t len = strcspn(url, ":/");

	return len && url[len] == ':' && !starts_with(url, "file:");
}
