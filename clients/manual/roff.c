#include "clients/manual/roff.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "proto/lib/build.h"
#include "proto/lib/utf8.h"

static void add_character(struct buf *out, uint32_t code)
{
	static const char SPECIAL[] = "\\-'`~^\"";
	static const char *const ESCAPES[] = { "\\e",   "\\-",   "\\(aq", "\\(ga",
		                               "\\(ti", "\\(ha", "\\(dq" };

	if (code >= 0x80)
		buf_printf(out, "\\[u%04X]", code);
	else if (strchr(SPECIAL, (int)code))
		buf_puts(out, ESCAPES[strchr(SPECIAL, (int)code) - SPECIAL]);
	else
		buf_byte(out, (uint8_t)code);
}

static void add_text(struct buf *out, struct bytes text, bool prose)
{
	bool bold = false;
	uint32_t code;

	for (size_t len; text.len && (len = utf8_decode(text, &code));
	     text = bytes_skip(text, len)) {
		if (code == '.' && out->ptr[out->len - 1] == '\n')
			buf_puts(out, "\\&");
		if (prose && code == '`')
			buf_puts(out, (bold = !bold) ? "\\fB" : "\\fR");
		else
			add_character(out, prose && code == '\n' ? ' ' : code);
	}
	buf_puts(out, bold ? "\\fR\n" : "\n");
}

void roff_line(struct buf *out, const char *format, ...)
{
	AUTO(freep) char *text = NULL;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		abort();
	va_end(args);
	add_text(out, bytes_of(text), true);
}

void roff_example(struct buf *out, const char *text)
{
	buf_puts(out, ".EX\n");
	add_text(out, bytes_of(text), false);
	buf_puts(out, ".EE\n");
}

void roff_item(struct buf *out, const char *tag, const char *text)
{
	buf_puts(out, ".TP\n");
	roff_line(out, "%s", tag);
	roff_line(out, "%s", text);
}

/* Flags and paths must not be hyphenated. Without a date, the page is the same at every build. */
void roff_begin(struct buf *out, const char *name, const char *summary)
{
	buf_puts(out, ".TH ");
	for (const char *c = name; *c; c++)
		add_character(out, (uint32_t)toupper((unsigned char)*c));
	buf_printf(out, " 1 \"\" \"kolu %s\" \"kolu manual\"\n.nh\n.ad l\n.SH NAME\n",
	           build_version);
	roff_line(out, "%s - %s", name, summary);
}
