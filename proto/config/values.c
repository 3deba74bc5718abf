#include "proto/config/values.h"

#include <strings.h>

#include "proto/endpoint/home.h"

static const char *parse_boolean(const char *text, bool *out)
{
	static const char *const words[] = { "no", "yes", "false", "true", "off", "on", "0", "1" };

	for (size_t i = 0; i < COUNT(words); i++) {
		if (!strcasecmp(text, words[i])) {
			*out = i % 2;
			return NULL;
		}
	}
	return "yes or no";
}

static const char *parse_words(const char *text, struct strv *out)
{
#define SEPARATORS " \t,\"'"
	if (*text == '[')
		return "a list without brackets, separated by spaces or commas";
	for (size_t len; *(text += strspn(text, SEPARATORS)); text += len) {
		len = strcspn(text, SEPARATORS);
		strv_take(out, xstrndup(text, len));
	}
	return NULL;
}

static const char *parse_programs(const char *text, struct strv *out)
{
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	const char *expected = parse_words(text, out);

	for (size_t i = 0; i < out->count; i++) {
		const char *name = out->items[i];

		if (!strchr(LETTERS, *name) || name[strspn(name, LETTERS "0123456789.-")]) {
			strv_free(out);
			return "program names without a folder, such as: claude codex";
		}
	}
	return expected;
}

/* The programs that read the file run in different directories, so relative paths are refused. */
static const char *parse_path(const char *text, char **out)
{
	*out = starts_with(text, "~/")  ? home_file(text + 2)
	       : !*text || *text == '/' ? xstrdup(text)
	                                : NULL;
	return *out ? NULL : "a path that starts with / or ~/";
}

static bool parse_number(const char *text, int64_t max, int64_t *out)
{
	*out = strtoll(text, NULL, 10);
	return *text && !text[strspn(text, "0123456789")] && *out <= max;
}

const char *config_value_parse(enum config_type type, const char *text, struct config_value *out)
{
	switch (type) {
	case CONFIG_BOOLEAN:
		return parse_boolean(text, &out->on);
	case CONFIG_PROGRAMS:
		return parse_programs(text, &out->words);
	case CONFIG_WORDS:
		return parse_words(text, &out->words);
	case CONFIG_TEXT:
		out->text = xstrdup(text);
		return NULL;
	case CONFIG_PATH:
		return parse_path(text, &out->text);
	case CONFIG_URL:
		if (*text && strncasecmp(text, "http://", 7) != 0 &&
		    strncasecmp(text, "https://", 8) != 0)
			return "an address that starts with http:// or https://";
		out->text = xstrdup(text);
		return NULL;
	case CONFIG_API:
		out->text = xstrdup(!strcasecmp(text, "openai")      ? "openai"
		                    : !strcasecmp(text, "anthropic") ? "anthropic"
		                                                     : NULL);
		return out->text ? NULL : "anthropic or openai";
	case CONFIG_POSITIVE:
		return parse_number(text, INT32_MAX, &out->number) && out->number
		               ? NULL
		               : "digits, for a number from 1 to 2147483647";
	case CONFIG_PORT:
		return parse_number(text, UINT16_MAX, &out->number) ? NULL : "a number up to 65535";
	}
	abort();
}

void config_value_free(enum config_type type, struct config_value *value)
{
	if (type == CONFIG_PROGRAMS || type == CONFIG_WORDS)
		strv_free(&value->words);
	else if (type >= CONFIG_TEXT && type <= CONFIG_API)
		free(value->text);
}
