#include "proto/config/config.h"

#include <ctype.h>
#include <errno.h>
#include <strings.h>

#include "proto/config/ini_file.h"
#include "proto/config/ini_lines.h"
#include "proto/endpoint/home.h"

#define CONFIG_ROW(id, ...) [id] = { __VA_ARGS__ },
static const struct config_key_info {
	const char *section, *name;
	enum config_type type;
	const char *fallback;
} keys[] = { CONFIG_KEYS(CONFIG_ROW) };

struct config_parser {
	const char *path;
	struct config *config;
};
#define ADD_PROBLEM(p, ...) ini_add_problem(&(p)->config->problems, (p)->path, __VA_ARGS__)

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

/* A number, which may have a fraction, and a unit. K, KB and KiB are all 1024 bytes, as in du. */
static const char *parse_size(const char *text, int64_t *out)
{
	static const char UNITS[] = "KMGT";
	const char *expected = "a size from 1M to a million T, such as 256M or 2G";
	double size = 0, place = 1;

	for (; isdigit((unsigned char)*text); text++)
		size = size * 10 + (*text - '0');
	if (*text == '.')
		while (isdigit((unsigned char)*++text))
			size += (*text - '0') * (place /= 10);
	text += strspn(text, " \t");
	const char *unit = *text ? strchr(UNITS, toupper((unsigned char)*text)) : NULL;

	if (unit) {
		size *= (double)(INT64_C(1) << 10 * (unit - UNITS + 1));
		text += 1 + !strncasecmp(text + 1, "i", 1);
	}
	if ((*text && strcasecmp(text, "B") != 0) || size < MIB || size > 1e6 * MIB * MIB)
		return expected;
	*out = (int64_t)size;
	return NULL;
}

/* Fills the zeroed *out and returns NULL, or returns a description of the valid values. */
static const char *parse_value(enum config_type type, const char *text, struct config_value *out)
{
	switch (type) {
	case CONFIG_BOOLEAN:
		return ini_parse_boolean(text, &out->on);
	case CONFIG_PROGRAMS:
		return ini_parse_programs(text, &out->words);
	case CONFIG_WORDS:
		return ini_parse_words(text, &out->words);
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
	case CONFIG_SIZE:
		return parse_size(text, &out->number);
	case CONFIG_CHORD:
		return chord_parse_control_key(text, &out->chord) ? NULL : CHORD_CONTROL_KEYS;
	case CONFIG_PORT:
		return parse_number(text, UINT16_MAX, &out->number) ? NULL : "a number up to 65535";
	}
	abort();
}

static void free_value(enum config_type type, struct config_value *value)
{
	if (type == CONFIG_PROGRAMS || type == CONFIG_WORDS)
		strv_free(&value->words);
	else if (type >= CONFIG_TEXT && type <= CONFIG_API)
		free(value->text);
}

static bool is_key(const struct config_key_info *key, const struct ini_line *line)
{
	AUTO(freep) char *dotted = xasprintf("%s.%s", key->section, key->name);

	return streq(line->name, dotted) ||
	       (streq(line->section, key->section) && streq(line->name, key->name));
}

static void report_unknown_key(const struct config_parser *p, const struct ini_line *line)
{
	AUTO(buf_free) struct buf siblings = { 0 }, all = { 0 };

	for (const struct config_key_info *key = keys; key < keys + COUNT(keys); key++) {
		if (streq(line->name, key->name)) {
			ADD_PROBLEM(p, line->number, "%s belongs under a line that says [%s]",
			            key->name, key->section);
			return;
		}
		if (streq(line->section, key->section))
			buf_printf(&siblings, "%s%s", siblings.len ? ", " : "", key->name);
		if (key == keys || !streq(key[-1].section, key->section))
			buf_printf(&all, "%s[%s]", all.len ? ", " : "", key->section);
	}
	if (siblings.len)
		ADD_PROBLEM(p, line->number, "[%s] has no key \"%.60s\"; it has: %s", line->section,
		            line->name, buf_str(&siblings));
	else
		ADD_PROBLEM(p, line->number,
		            "there is no key \"%.60s\"%s%s%s; the sections are: %s", line->name,
		            *line->section ? " under [" : "", line->section,
		            *line->section ? "]" : "", buf_str(&all));
}

static void on_line(void *context, const struct ini_line *line)
{
	const struct config_parser *p = context;
	size_t id = 0;

	if (line->problem) {
		ADD_PROBLEM(p, line->number, "\"%.60s\" %s", line->value, line->problem);
		return;
	}
	while (id < COUNT(keys) && !is_key(&keys[id], line))
		id++;
	if (id == COUNT(keys)) {
		report_unknown_key(p, line);
		return;
	}

	const struct config_key_info *key = &keys[id];
	struct config_value *current = &p->config->values[id], value = { .words = { 0 } };
	/* In a shell command, `;` and `#` are the shell's to read. */
	const char *text =
	        id == CONFIG_NOTIFY_COMMAND && *line->value ? line->uncut_value : line->value;
	const char *expected = parse_value(key->type, text, &value);
	if (expected) {
		ADD_PROBLEM(p, line->number, "[%s] %s cannot be \"%.60s\"; it takes %s",
		            key->section, key->name, line->value, expected);
		return;
	}
	if (current->line)
		ADD_PROBLEM(p, line->number, "[%s] %s overrides line %d; remove one of them",
		            key->section, key->name, current->line);
	free_value(key->type, current);
	*current = value;
	current->line = line->number;
}

void config_parse(const char *path, struct bytes text, struct config *out)
{
	struct config_parser p = { path, out };

	memset(out, 0, sizeof *out);
	for (size_t id = 0; id < COUNT(keys); id++)
		parse_value(keys[id].type, keys[id].fallback, &out->values[id]);
	out->unreadable = memchr(text.ptr, 0, text.len);
	if (out->unreadable)
		ADD_PROBLEM(&p, 0, INI_NOT_TEXT);
	else
		ini_lines_parse(text, on_line, &p);
}

char *config_path(void)
{
	const char *chosen = getenv("KOLU_CONFIG");

	return chosen && *chosen ? xstrdup(chosen)
	                         : home_path("XDG_CONFIG_HOME", ".config", "kolu/config.ini");
}

/* Returns NULL, or why the file cannot be read. */
static const char *read_file(const char *path, struct buf *out)
{
	const char *chosen = getenv("KOLU_CONFIG");
	int rc = ini_file_read(path, out);

	if (rc == -ENOENT || rc == -ENOTDIR)
		return chosen && *chosen ? "there is no such file, though KOLU_CONFIG names it"
		                         : NULL;
	return rc < 0 && !streq(path, "/dev/null") ? ini_file_error(rc) : NULL;
}

void config_load(struct config *out)
{
	AUTO(freep) char *path = config_path();
	AUTO(buf_free) struct buf text = { 0 };
	const char *why = path ? read_file(path, &text) : NULL;

	config_parse(path, why ? bytes_of("") : buf_bytes(&text), out);
	if (why) {
		out->unreadable = true;
		ini_add_problem(&out->problems, path, 0, "not read: %s", why);
	}
}

void config_free(struct config *c)
{
	for (size_t id = 0; id < COUNT(keys); id++)
		free_value(keys[id].type, &c->values[id]);
	strv_free(&c->problems);
}
