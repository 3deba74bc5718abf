#include "proto/agents/definition_keys.h"

#include <ctype.h>

#include "proto/config/ini_file.h"
#include "proto/keys/names.h"
#include "proto/lib/utf8.h"

#define VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"
#define SHELLS "sh bash dash zsh fish ksh mksh tcsh csh"
#define KEY(section, name, type, field, ...)                                                       \
	{                                                                                          \
		section, name, KEY_TYPE_##type, .offset = offsetof(struct definition, field),      \
		                                __VA_ARGS__                                        \
	}

/* clang-format off */
const struct definition_key definition_keys[] = {
	KEY("agent", "version", VERSION, kind),
	KEY("agent", "extends", EXTENDS, kind),
	KEY("agent", "name", TEXT, name),
	KEY("agent", "program", PROGRAM, program),
	KEY("agent", "aliases", PROGRAMS, aliases),
	KEY("agent", "package", TEXT, package),
	KEY("agent", "app", WORDS, app),
	KEY("agent", "reader", READER, reader),
	KEY("agent", "home", FOLDER, home),
	KEY("agent", "settings", VARIABLES, settings),
	KEY("agent", "markers", VARIABLES, markers),
	KEY("agent", "restrictions", VARIABLES, restrictions),
	KEY("agent", "bracketed_paste", BOOLEAN, awaits_paste_mode),
	KEY("agent", "starts_alone", BOOLEAN, starts_alone),
	KEY("agent", "has_daemon", BOOLEAN, has_daemon),

	KEY("command", "resume", RESUME, syntax.resume),
	KEY("command", "switches", FLAGS, syntax.switches),
	KEY("command", "valued", FLAGS, syntax.valued),
	KEY("command", "optional", FLAGS, syntax.optional),
	KEY("command", "listed", FLAGS, syntax.listed),
	KEY("command", "dropped", WORDS, syntax.dropped),
	KEY("command", "new_only", FLAGS, syntax.new_only),
	KEY("command", "selectors", WORDS, syntax.selectors),
	KEY("command", "one_shots", WORDS, syntax.one_shots),
	KEY("command", "utilities", WORDS, syntax.utilities),
	KEY("command", "secrets", FLAGS, syntax.secrets),
	KEY("command", "directory", FLAGS, syntax.directory),
	KEY("command", "paths", FLAGS, syntax.paths),
	KEY("command", "comma_lists", BOOLEAN, syntax.has_comma_lists),
	KEY("command", "fork", FLAGS, syntax.fork),
	KEY("command", "fork_sources", FLAGS, syntax.fork_sources),

	KEY("title", "working", PATTERN, title, RULE_WORKING),
	KEY("title", "awaiting", PATTERN, title, RULE_AWAITING, NULL, "question"),
	KEY("title", "waiting", PATTERN, title, RULE_WAITING),
	KEY("title", "name", PATTERN, title, RULE_NAME, "name"),

	KEY("screen", "working", PATTERN, screen, RULE_WORKING),
	KEY("screen", "awaiting", PATTERN, screen, RULE_AWAITING, NULL, "question"),
	KEY("screen", "menu", PATTERN, screen, RULE_MENU, NULL, "question"),
	KEY("screen", "waiting", PATTERN, screen, RULE_WAITING),
	KEY("screen", "starting", PATTERN, screen, RULE_STARTING),
	KEY("screen", "new", PATTERN, screen, RULE_NEW),
	KEY("screen", "retry", PATTERN, screen, RULE_RETRY, NULL, "reason"),
	KEY("screen", "background", PATTERN, screen, RULE_BACKGROUND, NULL, "count"),
	KEY("screen", "reply", PATTERN, screen, RULE_REPLY, "reply"),
	KEY("screen", "failed", PATTERN, screen, RULE_FAILED, NULL, "reason"),
	KEY("screen", "interrupted", PATTERN, screen, RULE_INTERRUPTED),

	KEY("box", "empty", PATTERN, box, RULE_EMPTY),
	KEY("box", "draft", PATTERN, box, RULE_DRAFT),

	KEY("dialog", "choice", PATTERN, dialog, RULE_CHOICE, "label", "number selected"),
	KEY("dialog", "top", PATTERN, dialog, RULE_TOP),
	KEY("dialog", "confirm", PATTERN, dialog, RULE_CONFIRM),
	KEY("dialog", "yes", PATTERN, dialog, RULE_YES),
	KEY("dialog", "no", PATTERN, dialog, RULE_NO),
	KEY("dialog", "text", PATTERN, dialog, RULE_TEXT),
	KEY("dialog", "dismiss", PATTERN, dialog, RULE_DISMISS),
	KEY("dialog", "vague", PATTERN, dialog, RULE_VAGUE),
	KEY("dialog", "ignores_paste", BOOLEAN, dialog_ignores_paste),

	KEY("keys", "interrupt", KEYS, keys.interrupt),
	KEY("keys", "clear", KEY, keys.clear),
	KEY("keys", "dismiss", KEY, keys.dismiss),
	KEY("keys", "text", KEY, keys.text),

	KEY("pid_file", "path", FILE, pid_file.path),
	KEY("pid_file", "id", JSON_PATH, pid_file.id),
	KEY("pid_file", "start_ticks", JSON_PATH, pid_file.start_ticks),
	KEY("pid_file", "may_lag", BOOLEAN, pid_file.may_lag),

	KEY("transcript", "path", FILE, transcript.path),
	KEY("transcript", "id", JSON_PATH, transcript.id),
	KEY("transcript", "rows", JSON_PATH, transcript.rows),
	KEY("transcript", "last_row", TEXT, transcript.last_row),
	KEY("transcript", "remove", PATTERN, prompt_filters, RULE_REMOVE),
	{ 0 },
};
/* clang-format on */

static void *field_of(const struct definition_key *key, struct definition *definition)
{
	return (char *)definition + key->offset;
}

void definition_add_word(char **list, const char *word)
{
	if (word_in(word, *list))
		return;
	char *longer = xasprintf("%s%s%s", *list ? *list : "", *list ? " " : "", word);

	free(*list);
	*list = longer;
}

/* Each check returns NULL, or a description of the valid values. */

static const char *check_path(const char *path, bool is_folder)
{
	size_t variable = *path == '$' ? strspn(path + 1, VARIABLE_LETTERS) : 0;

	if (*path == '$' && (!variable || !strchr("/", path[1 + variable])))
		return "a variable only as $NAME or $NAME/folder";
	if (*path == '~' && !strchr("/", path[1]))
		return "a ~ only as ~/folder";
	if (strstr(path, "**"))
		return "a path with one * for each folder, as there is no **";
	if (is_folder)
		return strchr("$~/", *path) && !strpbrk(path, "*{")
		               ? NULL
		               : "folders that start with $NAME, ~/ or /, without * or {";
	for (const char *brace = path; (brace = strchr(brace, '{')); brace++)
		if (!starts_with(brace, "{id}") && !starts_with(brace, "{pid}") &&
		    !starts_with(brace, "{directory}"))
			return "a path in which braces are {id}, {pid} or {directory}";
	return NULL;
}

static const char *check_word(enum definition_key_type type, const char *word)
{
	AUTO(buf_free) struct buf bytes = { 0 };

	if (type == KEY_TYPE_PROGRAM || type == KEY_TYPE_PROGRAMS)
		return word_in(word, SHELLS) ? "the name of a program that is not a shell" : NULL;
	if ((type == KEY_TYPE_KEY || type == KEY_TYPE_KEYS) && word[1])
		return key_encode(word, (struct key_modes){ 0 }, &bytes, &(struct error){ 0 }) < 0
		               ? "one character, or a key as `kolu send --key` names it, such as "
		                 "Escape or C-c"
		               : NULL;
	if (type == KEY_TYPE_FOLDER || type == KEY_TYPE_FILE)
		return check_path(word, type == KEY_TYPE_FOLDER);
	if (type == KEY_TYPE_VARIABLES &&
	    (isdigit((uint8_t)*word) || word[strspn(word, VARIABLE_LETTERS)]))
		return "names of environment variables, without $";
	if (type == KEY_TYPE_FLAGS && (*word != '-' || strpbrk(word, "/<[|=")))
		return "flags alone, each with its plain hyphens, such as: -m --model";
	/* A word processor turns -- into a dash. */
	return starts_with(word, "–") || starts_with(word, "—") ? "flags with plain hyphens" : NULL;
}

static const char *check_words(enum definition_key_type type, const char *text, struct strv *words)
{
	const char *expected = type == KEY_TYPE_PROGRAM || type == KEY_TYPE_PROGRAMS
	                               ? ini_parse_programs(text, words)
	                               : ini_parse_words(text, words);

	for (size_t i = 0; !expected && i < words->count; i++)
		expected = check_word(type, words->items[i]);
	for (size_t i = 1; (type == KEY_TYPE_FOLDER || type == KEY_TYPE_FILE) && i < words->count;
	     i++)
		if (*words->items[i - 1] != '$')
			return "paths without blanks, of which only the last may lack a $VARIABLE "
			       "at its start";
	if (expected || !words->count)
		return expected;
	if (type == KEY_TYPE_RESUME &&
	    (!strstr(text, "{id}") || strchr(strchr(text, '{') + 1, '{')))
		return "the words that follow the program's name, with one {id}, such as: --resume "
		       "{id}";
	if (type == KEY_TYPE_KEYS && words->count > 2)
		return "one key, or two";
	if (words->count > 1 && (type == KEY_TYPE_PROGRAM || type == KEY_TYPE_KEY))
		return "one word";
	return NULL;
}

static const char *set_string(enum definition_key_type type, const char *text, bool adds,
                              char **field)
{
	AUTO(strv_free) struct strv words = { 0 };
	AUTO(buf_free) struct buf joined = { 0 };
	const char *expected = type == KEY_TYPE_TEXT ? NULL : check_words(type, text, &words);

	if (expected)
		return expected;
	if (adds && *field)
		buf_puts(&joined, *field);
	if (type == KEY_TYPE_TEXT)
		buf_puts(&joined, text);
	for (size_t i = 0; i < words.count; i++)
		buf_printf(&joined, "%s%s", joined.len ? " " : "", words.items[i]);
	if (joined.len > DEFINITION_VALUE_MAX)
		return "at most 8 KiB";
	free(*field);
	*field = joined.len ? xstrdup(buf_str(&joined)) : NULL;
	return NULL;
}

/* The text of a screen has only the first code point of each character. Returns one that could
 * therefore never match, or 0. */
static uint32_t find_combining_mark(const char *source)
{
	uint32_t code = 0;

	for (struct bytes in = bytes_of(source); in.len;
	     in = bytes_skip(in, MAX(utf8_decode(in, &code), 1)))
		if (utf8_decode(in, &code) && ((code >= 0x300 && code < 0x370) || code == 0x200d ||
		                               code == 0xfe0e || code == 0xfe0f))
			return code;
	return 0;
}

static bool check_pattern(const struct definition_key *key, const char *source,
                          const struct regex *regex, struct buf *why)
{
	AUTO(freep)
	char *known = xasprintf("%s %s", key->group ? key->group : "",
	                        key->other_groups ? key->other_groups : "");
	const char *unknown = regex_other_group(regex, known);
	uint32_t mark =
	        word_in(key->section, "screen box dialog") ? find_combining_mark(source) : 0;

	if (key->group && !regex_has_group(regex, key->group))
		buf_printf(why, "the pattern needs a group (?<%s>...)", key->group);
	else if (unknown)
		buf_printf(why, "a group named %s means nothing here", unknown);
	else if (mark)
		buf_printf(why,
		           "it has the combining mark U+%04X, which no screen is matched with; "
		           "remove it, or type the letter as one character",
		           mark);
	else if (regex_matches_nothing(regex))
		buf_printf(why,
		           "\"%.60s\" matches even where there is no text; if it has a # or ; "
		           "after a blank, put it in quotes",
		           source);
	else if (source[0] == '/' && source[1] && source[strlen(source) - 1] == '/')
		buf_puts(why, "a pattern has no slashes round it; a plain one at its start is \\/");
	return !why->len;
}

static bool add_pattern(const struct definition_key *key, const char *source, const char *rule_name,
                        struct pattern_rules *rules, struct buf *why)
{
	bool is_for_screen = key->meaning == RULE_CHOICE || key->meaning == RULE_TOP ||
	                     key->meaning == RULE_CONFIRM || word_in(key->section, "screen box");
	struct regex *regex =
	        regex_new(source, is_for_screen ? REGEX_FOR_SCREEN : REGEX_FOR_TEXT, why);

	if (!regex || !check_pattern(key, source, regex, why)) {
		regex_free(regex);
		return false;
	}
	rules->items = xgrow(rules->items, rules->count, sizeof *rules->items);
	rules->items[rules->count++] =
	        (struct pattern_rule){ key->meaning, regex, xstrdup(rule_name) };
	return true;
}

static const char *set_reader(const char *text, enum reader_id *field)
{
	static const char *const NAMES[] = {
		[READER_NONE] = "",
		[READER_CLAUDE_CODE] = "claude-code",
		[READER_CODEX] = "codex",
		[READER_GEMINI] = "gemini",
		[READER_OPENCODE] = "opencode",
	};

	for (enum reader_id id = READER_NONE; id < COUNT(NAMES); id++) {
		if (streq(text, NAMES[id])) {
			*field = id;
			return NULL;
		}
	}
	return "one of: claude-code codex gemini opencode";
}

static bool set_json_path(const char *text, struct json_path *field, struct buf *why)
{
	json_path_free(field);
	if (*text && !json_path_parse(&text, field, why))
		return false;
	if (*text)
		buf_printf(why, "expected nothing after the path, but found \"%.20s\"", text);
	return !*text;
}

bool definition_key_set(const struct definition_key *key, const char *value, bool adds,
                        const char *rule_name, struct definition *out, struct buf *why)
{
	void *field = field_of(key, out);

	if (adds && key->type < KEY_TYPE_WORDS) {
		buf_puts(why, "it is no list, so it takes = and not +=");
		return false;
	}
	if (key->type == KEY_TYPE_PATTERN)
		return add_pattern(key, value, rule_name, field, why);
	if (key->type == KEY_TYPE_JSON_PATH)
		return set_json_path(value, field, why);
	const char *expected = key->type == KEY_TYPE_BOOLEAN  ? ini_parse_boolean(value, field)
	                       : key->type == KEY_TYPE_READER ? set_reader(value, field)
	                       : key->type >= KEY_TYPE_TEXT
	                               ? set_string(key->type, value, adds, field)
	                               : NULL;

	if (expected)
		buf_printf(why, "it cannot be \"%.60s\"; it takes %s", value, expected);
	return !expected;
}

void definition_key_free(const struct definition_key *key, struct definition *from)
{
	void *field = field_of(key, from);

	if (key->type == KEY_TYPE_JSON_PATH) {
		json_path_free(field);
	} else if (key->type == KEY_TYPE_PATTERN) {
		struct pattern_rules *rules = field;

		for (size_t i = 0; i < rules->count; i++) {
			regex_free(rules->items[i].regex);
			free(rules->items[i].name);
		}
		free(rules->items);
		*rules = (struct pattern_rules){ 0 };
	} else if (key->type >= KEY_TYPE_TEXT) {
		freep(field);
	}
}
