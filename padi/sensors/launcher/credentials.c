#include "padi/sensors/launcher/credentials.h"

#include "padi/base/command_line.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/shell_text.h"
#include "proto/lib/buf.h"

bool credentials_is_secret_name(const char *name)
{
	static const char *const PARTS[] = { "KEY",  "TOKEN",      "SECRET",
		                             "PASS", "CREDENTIAL", "HEADER" };

	for (size_t i = 0; i < COUNT(PARTS); i++)
		if (strcasestr(name, PARTS[i]))
			return true;
	return false;
}

bool credentials_is_secret(const char *name, const char *value)
{
	const char *host = strstr(value, "://");

	return (credentials_is_secret_name(name) && value[strspn(value, "0123456789")]) ||
	       (host && host[3 + strcspn(host + 3, "/@")] == '@');
}

bool credentials_remove(char **text, const struct strv *env)
{
	AUTO(strv_free) struct strv earlier = { 0 };
	struct buf out = { 0 };
	bool is_same = true;

	for (const char *at = *text; *at;) {
		size_t gap = strspn(at, " \t\n;&|()");
		const char *start = at + gap;

		buf_add(&out, at, gap);
		at = start;
		char *word = command_take_word(&at);
		if (!word)
			break;
		bool is_value =
		        earlier.count > 1 && streq(earlier.items[earlier.count - 2], "--setenv");
		/* Also behind a flag, as in --env=NAME=VALUE. */
		const char *named =
		        *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
		size_t len = shell_name_length(named);
		const char *value = is_value                   ? word
		                    : len && named[len] == '=' ? named + len + 1
		                                               : "";
		AUTO(freep)
		char *name =
		        is_value ? xstrdup(earlier.items[earlier.count - 1]) : xstrndup(named, len);

		if (credentials_is_secret(name, value) && *value != '$') {
			is_same &= same_text(env_get(env, name), value);
			buf_printf(&out, "%.*s\"$%s\"", (int)(value - word), word, name);
		} else {
			buf_add(&out, start, (size_t)(at - start));
		}
		strv_take(&earlier, word);
	}
	free(*text);
	*text = buf_str(&out);
	return is_same;
}
