#include "clients/cli/completion/typed.h"

#include <ctype.h>

void typed_free(struct typed *t)
{
	strv_free(&t->words);
}

static bool escapes(char quote, char next)
{
	return !quote || (quote == '"' && strchr("$`\"\\", next));
}

struct typed typed_split(const char *line)
{
	AUTO(buf_free) struct buf word = { 0 };
	const char *home = getenv("HOME");
	struct typed t = { 0 };
	bool begun = false;

	for (const char *c = line; *c; c++) {
		if (!t.quote && isspace((unsigned char)*c)) {
			if (begun)
				strv_add(&t.words, buf_str(&word));
			word.len = begun = false;
			continue;
		}
		if (!begun && home && starts_with(c, "~/")) {
			buf_puts(&word, home);
		} else if (*c == '\\' && escapes(t.quote, c[1])) {
			buf_add(&word, c + 1, c[1] != '\0');
			c += c[1] != '\0';
		} else if (*c == t.quote) {
			t.quote = 0;
		} else if (!t.quote && (*c == '\'' || *c == '"')) {
			t.quote = *c;
		} else {
			buf_byte(&word, (uint8_t)*c);
		}
		begun = true;
	}
	strv_add(&t.words, buf_str(&word));
	return t;
}

static bool is_plain(unsigned char c)
{
	return c >= 0x80 || isalnum(c) || strchr("-_./,+%:=", c);
}

void typed_quote(const char *text, char quote, struct buf *out)
{
	for (; *text; text++) {
		/* No backslash helps these within their quotes, so they step outside. */
		if ((quote == '\'' && *text == '\'') || (quote == '"' && *text == '!'))
			buf_printf(out, "%c\\%c%c", quote, *text, quote);
		else if (!is_plain((unsigned char)*text) && escapes(quote, *text))
			buf_printf(out, "\\%c", *text);
		else
			buf_byte(out, (uint8_t)*text);
	}
}
