/* inih finds the sections and the settings. It reports only its first error, takes an indented line
 * for a continuation, cuts lines at 197 bytes and has no quotes. So next_line feeds it unindented
 * lines, and reports each one that should have been a setting and was not; on_setting takes the
 * value from the uncut line, without its quotes and its comment. */
#include "proto/config/ini_lines.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

#include "proto/lib/utf8.h"

#define BLANKS " \t\v\f"
enum { LINE_OVERHEAD = 3 }; /* inih wants room for CR, LF and NUL */

struct ini_state {
	char *rest, *line;
	int number;
	const char *problem; /* what to report about the line, unless on_setting accepts it */
	ini_line_fn *each;
	void *context;
};

/* Whether text is blank, or only a comment. */
static bool is_empty(const char *text)
{
	return strchr("#;", text[strspn(text, BLANKS)]);
}

/* Text that is pasted from a web page can hold these, which would silently change a value. */
static bool has_invisible(const char *text)
{
	return strstr(text, "\u200b") || strstr(text, "\ufeff");
}

static char *trim_dup(const char *text, size_t len)
{
	while (len && strchr(BLANKS, text[len - 1]))
		len--;
	size_t indent = MIN(strspn(text, BLANKS), len);

	return xstrndup(text + indent, len - indent);
}

static char *name_dup(const char *text)
{
	char *name = trim_dup(text, strlen(text));

	for (char *at = name; *at; at++)
		*at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
	return name;
}

/* Returns NULL if the value opens a quote and never closes it. */
static char *value_dup(const char *text, const char *comment_marks)
{
	static const char *const QUOTES[][2] = {
		{ "\"", "\"" }, { "'", "'" }, { "“", "”" }, { "‘", "’" }
	};
	size_t len = 0;

	text += strspn(text, BLANKS);
	for (size_t i = 0; i < COUNT(QUOTES); i++) {
		if (!starts_with(text, QUOTES[i][0]))
			continue;
		const char *inside = text + strlen(QUOTES[i][0]),
		           *end = strstr(inside, QUOTES[i][1]);

		if (!end || is_empty(end + strlen(QUOTES[i][1])))
			return end ? xstrndup(inside, (size_t)(end - inside)) : NULL;
	}
	while (text[len] &&
	       !(strchr(comment_marks, text[len]) && (!len || strchr(BLANKS, text[len - 1]))))
		len++;
	return trim_dup(text, len);
}

static int on_setting(void *context, const char *raw_section, const char *raw_name,
                      const char *cut_value)
{
	struct ini_state *r = context;
	AUTO(freep) char *section = name_dup(raw_section), *name = name_dup(raw_name);
	const char *separator = strpbrk(r->line, "=:");
	const char *text = separator ? separator + 1 : cut_value;
	AUTO(freep) char *value = value_dup(text, "#;"), *uncut = value_dup(text, "");

	if (!value) {
		r->problem = "has no closing quote";
	} else if (!has_invisible(name) && !has_invisible(value)) {
		r->problem = NULL;
		r->each(r->context,
		        &(struct ini_line){ r->number, section, name, value, NULL, uncut });
	}
	return 1;
}

/* inih ignores whatever follows a heading, which could be a setting. */
static bool is_heading(const char *line)
{
	AUTO(freep) char *head = xstrndup(line, strcspn(line, "]"));
	const char *end = line + strlen(head);

	return *line == '[' && *end && is_empty(end + 1) && !has_invisible(head);
}

static char *next_line(char *out, int size, void *context)
{
	struct ini_state *r = context;

	if (r->problem)
		r->each(r->context,
		        &(struct ini_line){ r->number, .value = r->line, .problem = r->problem });
	if (!*r->rest)
		return NULL;
	char *end = r->rest + strcspn(r->rest, "\r\n");

	r->line = r->rest + strspn(r->rest, BLANKS);
	r->rest = end + (starts_with(end, "\r\n") ? 2 : *end != 0);
	*end = 0;
	r->number++;
	if (is_empty(r->line) || is_heading(r->line))
		r->problem = NULL;
	else if (has_invisible(r->line))
		r->problem = "has a zero-width space; retype it";
	else
		r->problem = "is neither a [section] nor a key = value";
	snprintf(out, (size_t)size, "%.*s\n", size - LINE_OVERHEAD, r->line);
	return out;
}

static void replace_no_break_spaces(char *text)
{
	char *to = text;

	for (const char *from = text; *from; from++) {
		bool is_no_break = starts_with(from, "\u00a0");

		*to++ = (char)(is_no_break ? ' ' : *from);
		from += is_no_break;
	}
	*to = 0;
}

void ini_lines_parse(struct bytes text, ini_line_fn *each, void *context)
{
	text = utf8_skip_bom(text);
	AUTO(freep) char *copy = xstrndup((const char *)text.ptr, text.len);
	struct ini_state r = { .rest = copy, .each = each, .context = context };

	replace_no_break_spaces(copy);
	ini_parse_stream(next_line, &r, on_setting, &r);
}
