#include "padi/base/cmdline_quoting.h"

#include <ctype.h>

#include "proto/lib/buf.h"

char *cmdline_take_word(const char **line)
{
	AUTO(buf_free) struct buf word = { 0 };
	const char *at = *line + strspn(*line, " \t"), *start = at;

	for (char quote = 0; *at && (quote || !strchr(" \t\n;&|()", *at)); at++) {
		if (*at == '\\' && at[1] && quote != '\'')
			buf_byte(&word, (uint8_t) * ++at);
		else if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = (char)(quote ? 0 : *at);
		else
			buf_byte(&word, (uint8_t)*at);
	}
	*line = at;
	return at == start ? NULL : xstrdup(buf_str(&word));
}

char *cmdline_from_mark(struct bytes mark)
{
	struct buf line = { 0 };

	for (size_t i = 0; i < mark.len; i++) {
		const char *at = (const char *)mark.ptr + i;
		bool escape = mark.len - i >= 4 && at[0] == '\\' && at[1] == 'x' &&
		              isxdigit((uint8_t)at[2]) && isxdigit((uint8_t)at[3]);

		buf_byte(&line, escape ? (uint8_t)strtol((char[]){ at[2], at[3], 0 }, NULL, 16)
		                       : mark.ptr[i]);
		i += escape ? 3 : 0;
	}
	return buf_str(&line);
}

static bool needs_no_quotes(const char *word)
{
	if (!*word || *word == '=' || *word == '%')
		return false;
	for (; *word; word++)
		if (!isalnum((unsigned char)*word) && !strchr("_@%+=:,./-", *word))
			return false;
	return true;
}

/* fish interprets a backslash inside single quotes, so it is escaped outside them. */
static void add_quoted(struct buf *out, const char *word)
{
	buf_byte(out, '\'');
	for (; *word; word++) {
		if (*word == '\'' || *word == '\\')
			buf_printf(out, "'\\%c'", *word);
		else
			buf_byte(out, (uint8_t)*word);
	}
	buf_byte(out, '\'');
}

/* Only the first unquoted_max words may go without quotes. */
static char *quote(const struct strv *argv, size_t unquoted_max)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < argv->count; i++) {
		if (i)
			buf_byte(&out, ' ');
		if (i < unquoted_max && needs_no_quotes(argv->items[i]))
			buf_puts(&out, argv->items[i]);
		else
			add_quoted(&out, argv->items[i]);
	}
	return buf_str(&out);
}

char *cmdline_quote(const struct strv *argv)
{
	return quote(argv, argv->count);
}

char *cmdline_quote_arguments(const struct strv *argv)
{
	return quote(argv, 1);
}

char *cmdline_quote_words(const char *const *words)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_add_all(&argv, (char *const *)words);
	return cmdline_quote(&argv);
}
