#include "clients/cli/completion/shell_words.h"

#include <ctype.h>

void shell_words_free(struct shell_words *w)
{
	strv_free(&w->words);
}

static bool escapes(char quote, char next)
{
	return !quote || (quote == '"' && strchr("$`\"\\", next));
}

struct shell_words shell_words_split(const char *line)
{
	AUTO(buf_free) struct buf word = { 0 };
	const char *home = getenv("HOME");
	struct shell_words w = { 0 };
	bool begun = false;

	for (const char *c = line; *c; c++) {
		if (!w.quote && isspace((unsigned char)*c)) {
			if (begun)
				strv_add(&w.words, buf_str(&word));
			word.len = begun = false;
			continue;
		}
		if (!begun && home && starts_with(c, "~/")) {
			buf_puts(&word, home);
		} else if (*c == '\\' && escapes(w.quote, c[1])) {
			buf_add(&word, c + 1, c[1] != '\0');
			c += c[1] != '\0';
		} else if (*c == w.quote) {
			w.quote = 0;
		} else if (!w.quote && (*c == '\'' || *c == '"')) {
			w.quote = *c;
		} else {
			buf_byte(&word, (uint8_t)*c);
		}
		begun = true;
	}
	strv_add(&w.words, buf_str(&word));
	return w;
}

static bool is_plain(unsigned char c)
{
	return c >= 0x80 || isalnum(c) || strchr("-_./,+%:=", c);
}

void shell_words_quote(const char *text, char quote, struct buf *out)
{
	for (; *text; text++) {
		/* These cannot be escaped inside their quotes, so close and reopen those. */
		if ((quote == '\'' && *text == '\'') || (quote == '"' && *text == '!'))
			buf_printf(out, "%c\\%c%c", quote, *text, quote);
		else if (!is_plain((unsigned char)*text) && escapes(quote, *text))
			buf_printf(out, "\\%c", *text);
		else
			buf_byte(out, (uint8_t)*text);
	}
}
