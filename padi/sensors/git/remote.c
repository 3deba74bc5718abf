#include "padi/sensors/git/remote.h"

#include "proto/base/buf.h"

char *remote_redact(const char *text)
{
	struct buf out = { 0 };

	for (const char *mark; (mark = strstr(text, "://"));) {
		const char *rest = mark + 3, *end = rest + strcspn(rest, " \t\r\n");
		const char *host_end = rest + strcspn(rest, "/ \t\r\n");
		bool ssh = mark - text >= 3 && !memcmp(mark - 3, "ssh", 3);
		const char *colon = memchr(rest, ':', (size_t)(host_end - rest));
		/* A password may hold a slash that nobody escaped. */
		const char *at = memrchr(rest, '@', (size_t)((colon ? end : host_end) - rest));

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

bool remote_has_host(const char *url)
{
	size_t len = strcspn(url, ":/");

	return len && url[len] == ':' && !starts_with(url, "file:");
}
