/* inih finds the sections and the names. It cuts long lines, takes an indented line for the rest of
 * the one before, and knows no quotes; only Debian's build can be told otherwise. So it is given
 * each line's trimmed head, and the value is read from the line itself. */
#include "proto/config/lines.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

struct reading {
	char *rest, *line;
	int number;
	bool pending; /* the line should be a setting, and inih has not called it one */
	config_line_fn *each;
	void *context;
};

static const char *const blanks[] = { " ", "\t", "\u200b", "\ufeff" };
static const struct {
	const char *open, *close;
} quotes[] = { { "\"", "\"" }, { "'", "'" }, { "“", "”" }, { "‘", "’" } };

static size_t blank_at(const char *text)
{
	for (size_t i = 0; i < COUNT(blanks); i++)
		if (starts_with(text, blanks[i]))
			return strlen(blanks[i]);
	return 0;
}

static char *trim(char *text)
{
	while (blank_at(text))
		text += blank_at(text);
	char *end = text;
	for (char *at = text; *at;)
		if (blank_at(at))
			at += blank_at(at);
		else
			end = ++at;
	*end = 0;
	return text;
}

static bool is_comment(const char *text)
{
	return *text == '#' || *text == ';';
}

static bool is_spent(const char *text)
{
	while (blank_at(text))
		text += blank_at(text);
	return !*text || is_comment(text);
}

static char *bare_value(char *text)
{
	text = trim(text);
	for (size_t i = 0; i < COUNT(quotes); i++) {
		if (!starts_with(text, quotes[i].open))
			continue;
		char *inside = text + strlen(quotes[i].open),
		     *end = strstr(inside, quotes[i].close);
		if (end && is_spent(end + strlen(quotes[i].close))) {
			*end = 0;
			return inside;
		}
	}
	char *at = text;
	for (bool apart = true; *at && !(apart && is_comment(at)); at += MAX(blank_at(at), 1))
		apart = blank_at(at);
	*at = 0;
	return trim(text);
}

/* What is pasted from a web page often has no-break spaces. */
static void plain_spaces(char *line)
{
	char *to = line;

	for (const char *at = line; *at; at++, to++) {
		bool unbreakable = starts_with(at, "\u00a0");

		*to = (char)(unbreakable ? ' ' : *at);
		at += unbreakable;
	}
	*to = 0;
}

static char *fold(char *name)
{
	name = trim(bare_value(name));
	for (char *at = name; *at; at++)
		*at = (char)(*at == '-' || *at == ' ' ? '_' : tolower((unsigned char)*at));
	return name;
}

static int on_setting(void *context, const char *section, const char *name,
                      const char *cut_value UNUSED)
{
	struct reading *r = context;
	AUTO(freep) char *our_section = xstrdup(section), *our_name = xstrdup(name);
	char *separator = strpbrk(r->line, "=:");

	if (!r->pending || !name || !separator)
		return 1;
	r->pending = false;
	r->each(r->context, &(struct config_line){ r->number, fold(our_section), fold(our_name),
	                                           bare_value(separator + 1) });
	return 1;
}

static bool is_heading(const char *line)
{
	const char *end = strchr(line, ']');

	return *line == '[' && end && is_spent(end + 1);
}

static char *next_line(char *head, int size, void *context)
{
	struct reading *r = context;

	if (r->pending)
		r->each(r->context, &(struct config_line){ r->number, .value = r->line });
	r->pending = false;
	if (!*r->rest)
		return NULL;

	char *line = r->rest, *end = line + strcspn(line, "\r\n");
	r->rest = end + (starts_with(end, "\r\n") ? 2 : *end != 0);
	*end = 0;
	plain_spaces(line);
	r->line = trim(line);
	r->number++;
	r->pending = !is_spent(r->line) && !is_heading(r->line);
	snprintf(head, (size_t)size, "%.*s\n", size - 3, r->line);
	return head;
}

void config_lines(struct bytes text, config_line_fn *each, void *context)
{
	AUTO(freep) char *copy = xstrndup((const char *)text.ptr, text.len);
	struct reading r = { .rest = copy, .each = each, .context = context };

	ini_parse_stream(next_line, &r, on_setting, &r);
}
