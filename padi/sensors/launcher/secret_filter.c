#include "padi/sensors/launcher/secret_filter.h"

#include <ctype.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/shell_text_parser.h"
#include "proto/lib/buf.h"

bool secret_filter_matches_name(const char *name)
{
	return text_has_any(name, "KEY TOKEN SECRET PASS CREDENTIAL HEADER");
}

bool secret_filter_matches(const char *name, const char *value)
{
	const char *host = strstr(value, "://");

	return (secret_filter_matches_name(name) && value[strspn(value, "0123456789")]) ||
	       (host && host[3 + strcspn(host + 3, "/@")] == '@');
}

bool secret_filter_remove(char **text, const struct strv *env)
{
	AUTO(strv_free) struct strv earlier = { 0 };
	struct buf out = { 0 };
	bool is_same = true;

	for (const char *at = *text; *at;) {
		size_t gap = strspn(at, " \t\n;&|()");
		const char *start = at + gap;

		buf_add(&out, at, gap);
		at = start;
		char *word = cmdline_take_word(&at);
		if (!word)
			break;
		char **last = earlier.count > 1 ? earlier.items + earlier.count - 1 : NULL;
		bool is_value = last && streq(last[-1], "--setenv");
		/* An assignment may also follow a flag, as in --env=NAME=VALUE. */
		const char *named =
		        *word == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word;
		size_t len = shell_text_name_length(named);
		const char *value = is_value                   ? word
		                    : len && named[len] == '=' ? named + len + 1
		                                               : "";
		AUTO(freep) char *name = is_value ? xstrdup(last[0]) : xstrndup(named, len);

		if (secret_filter_matches(name, value) && *value != '$') {
			is_same &= streq_ptr(env_get(env, name), value);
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

/* Only a flag's last word counts, so that --keymap and --token-file are not taken for secrets. */
static bool takes_secret(const char *flag)
{
	const char *last = flag;
	char word[sizeof "passphrase" + 1] = "";

	/* Words are joined as in --api-key, --api_key, --api.key or --apiKey. */
	for (const char *at = flag; *at; at++)
		if (strchr("-_.", *at) || (islower((uint8_t)*at) && isupper((uint8_t)at[1])))
			last = at + 1;
	for (size_t i = 0; last[i] && i + 1 < sizeof word; i++)
		word[i] = (char)tolower((uint8_t)last[i]);
	return *flag == '-' && word_in(word, "key apikey token secret pass password passphrase");
}

const char *secret_filter_find_argument(const struct strv *words, size_t at)
{
	const char *word = words->items[at];
	size_t len = *word == '-' ? strcspn(word, "=") : shell_text_name_length(word);
	AUTO(freep) char *name = xstrndup(word, len);

	if (at && *word != '-' && takes_secret(words->items[at - 1]))
		return word;
	if (word[len] != '=')
		return secret_filter_matches("", word) ? word : NULL;
	const char *value = word + len + 1;

	return takes_secret(name) || secret_filter_matches(*word == '-' ? "" : name, value) ? value
	                                                                                    : NULL;
}

struct strv secret_filter_hide(const struct strv *argv, const struct strv *stored)
{
	struct strv words = { 0 };

	for (size_t i = 0; i < argv->count; i++) {
		const char *word = argv->items[i], *secret = secret_filter_find_argument(argv, i);

		if (secret && !strv_has(stored, word))
			strv_take(&words, xasprintf("%.*sSECRET", (int)(secret - word), word));
		else
			strv_add(&words, word);
	}
	return words;
}
