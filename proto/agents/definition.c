/* A definition that extends another is read in three passes: the other's settings, then its own
 * lines, then the other's rules. So its own settings replace those, and its own rules come first.
 */
#include "proto/agents/definition.h"

#include <strings.h>

#include "proto/agents/builtin.h"
#include "proto/agents/definition_keys.h"
#include "proto/config/ini_file.h"
#include "proto/config/ini_lines.h"
#include "proto/lib/spelling.h"
#include "proto/lib/utf8.h"

enum pass { PASS_SETTINGS = 1, PASS_RULES = 2, PASS_ALL = 3 };
enum { KEYS_MAX = 80 };

struct definition_parser {
	struct definition *out;
	struct strv *problems;
	const char *path; /* for messages */
	enum pass pass;
	int lines[KEYS_MAX]; /* where each key was set; 0 if it was not */
	bool has_when[2];    /* in [transcript], and in [pid_file] */
	size_t rules;

	/* What the lines that must be read first say. */
	const struct builtin_definition *base;
	bool is_too_new;
};
#define ADD_PROBLEM(p, ...) ini_add_problem((p)->problems, (p)->path, __VA_ARGS__)

static const struct definition_key *find_key(const char *section, const char *name)
{
	for (const struct definition_key *key = definition_keys; key->section; key++)
		if (streq(key->section, section) && streq(key->name, name))
			return key;
	return NULL;
}

static int line_of(const struct definition_parser *p, const char *section, const char *name)
{
	return p->lines[find_key(section, name) - definition_keys];
}

static void on_head_line(void *context, const struct ini_line *line)
{
	struct definition_parser *p = context;

	if (line->problem || !streq(line->section, "agent"))
		return;
	if (streq(line->name, "extends") && !(p->base = builtin_definition_find(line->value)))
		ADD_PROBLEM(p, line->number,
		            "[agent] extends: \"%.60s\" is not built in; `kolu agents` lists those "
		            "that are",
		            line->value);
	if (streq(line->name, "version") && !streq(line->value, "1")) {
		ADD_PROBLEM(
		        p, line->number,
		        "this kolu reads definitions of version %d, and this one says \"%.20s\"",
		        DEFINITION_VERSION, line->value);
		p->is_too_new = true;
	}
}

static void report_unknown_key(const struct definition_parser *p, const struct ini_line *line,
                               const char *name)
{
	AUTO(buf_free) struct buf siblings = { 0 }, sections = { 0 };
	struct spelling nearest = spelling_begin(name);
	AUTO(strv_free) struct strv names = { 0 };

	for (const struct definition_key *key = definition_keys; key->section; key++) {
		if (streq(line->section, key->section))
			strv_add(&names, key->name);
		if (key == definition_keys || !streq(key[-1].section, key->section))
			buf_printf(&sections, "%s[%s]", sections.len ? ", " : "", key->section);
	}
	if (word_in(line->section, "pid_file transcript")) {
		strv_add(&names, "when");
		for (int i = 0; i < ROW_ACTION_COUNT; i++)
			if (row_action_name(i, streq(line->section, "pid_file")))
				strv_add(&names, row_action_name(i, false));
	}
	for (size_t i = 0; i < names.count; i++) {
		buf_printf(&siblings, "%s%s", i ? ", " : "", names.items[i]);
		spelling_consider(&nearest, names.items[i]);
	}
	if (!names.count)
		ADD_PROBLEM(p, line->number, "\"%.60s\" is under %s%.40s%s; the sections are: %s",
		            name, *line->section ? "[" : "no section", line->section,
		            *line->section ? "], which is no section" : "", buf_str(&sections));
	else if (nearest.best)
		ADD_PROBLEM(p, line->number, "[%s] has no key \"%.60s\"; did you mean %s?",
		            line->section, name, nearest.best);
	else
		ADD_PROBLEM(p, line->number, "[%s] has no key \"%.60s\"; it has: %s", line->section,
		            name, buf_str(&siblings));
}

/* Returns false if the line is neither a `when` nor an action. */
static bool read_row_rule(struct definition_parser *p, const struct ini_line *line,
                          const char *rule_name, struct buf *why)
{
	bool is_pid_file = streq(line->section, "pid_file");
	struct row_rules *rules = is_pid_file ? &p->out->pid_file.rules : &p->out->transcript.rules;
	int type = 0;

	while (type < ROW_ACTION_COUNT &&
	       !streq_ptr(row_action_name(type, is_pid_file), line->name))
		type++;
	if ((!is_pid_file && !streq(line->section, "transcript")) ||
	    (type == ROW_ACTION_COUNT && !streq(line->name, "when")))
		return false;
	if (!(p->pass & PASS_RULES))
		return true;
	if (type == ROW_ACTION_COUNT)
		row_rules_add(rules, line->value, rule_name, why);
	else if (p->has_when[is_pid_file])
		row_rule_add_action(&rules->items[rules->count - 1], type, line->value, why);
	else
		row_rule_add_action(&rules->always, type, line->value, why);
	if (type < ROW_ACTION_COUNT && !p->has_when[is_pid_file] && !rules->always.name)
		rules->always.name = xstrdup(rule_name);
	p->has_when[is_pid_file] |= type == ROW_ACTION_COUNT;
	return true;
}

static void read_key(struct definition_parser *p, const struct ini_line *line,
                     const struct definition_key *key, const char *rule_name, struct buf *why)
{
	bool is_rule = key->type == KEY_TYPE_PATTERN, adds = strchr(line->name, '+');
	int *set_at = &p->lines[key - definition_keys];

	if (!(p->pass & (is_rule ? PASS_RULES : PASS_SETTINGS)))
		return;
	if (*set_at && !is_rule && !adds)
		buf_printf(why, "line %d has set it already%s", *set_at,
		           key->type >= KEY_TYPE_WORDS ? "; += adds to it" : "");
	else
		definition_key_set(key, line->value, adds, rule_name, p->out, why);
	*set_at = line->number;
}

static void on_line(void *context, const struct ini_line *line)
{
	struct definition_parser *p = context;

	if (line->problem) {
		ADD_PROBLEM(p, line->number, "\"%.60s\" %s", line->value, line->problem);
		return;
	}
	AUTO(buf_free) struct buf why = { 0 };
	size_t len = strlen(line->name);

	if (len && line->name[len - 1] == '+')
		while (--len && strchr(" \t", line->name[len - 1]))
			;
	AUTO(freep) char *name = xstrndup(line->name, len);
	AUTO(freep)
	char *rule_name = xasprintf("%s:%d (%s)", basename(p->path), line->number, name);
	const struct definition_key *key = find_key(line->section, name);

	if ((!key || key->type == KEY_TYPE_PATTERN) && ++p->rules > DEFINITION_RULES_MAX) {
		if (p->rules == DEFINITION_RULES_MAX + 1)
			ADD_PROBLEM(p, line->number, "a definition may have %d lines of rules",
			            DEFINITION_RULES_MAX);
	} else if (!utf8_valid(bytes_of(line->value))) {
		ADD_PROBLEM(p, line->number, "this line is not UTF-8; save the file as UTF-8");
	} else if (key) {
		read_key(p, line, key, rule_name, &why);
	} else if (!read_row_rule(p, line, rule_name, &why)) {
		report_unknown_key(p, line, line->name);
	}
	if (why.len)
		ADD_PROBLEM(p, line->number, "[%s] %s: %s", line->section, name, buf_str(&why));
}

static void read_text(struct definition_parser *p, struct bytes text);

static void read_base(const struct definition_parser *child, enum pass pass)
{
	if (!child->base || !(child->pass & pass))
		return;
	AUTO(freep) char *path = xasprintf("built-in %s.ini", child->base->kind);

	read_text(&(struct definition_parser){ .out = child->out,
	                                       .problems = child->problems,
	                                       .path = path,
	                                       .pass = pass },
	          bytes_of(child->base->text));
}

static void read_text(struct definition_parser *p, struct bytes text)
{
	ini_lines_parse(text, on_head_line, p);
	if (p->is_too_new)
		return;
	read_base(p, PASS_SETTINGS);
	ini_lines_parse(text, on_line, p);
	read_base(p, PASS_RULES);
}

static bool is_in_home(const char *path)
{
	return path && !strchr("$~/", *path);
}

/* Its only braces may be {id}. */
static bool is_file_name(const char *name)
{
	for (const char *brace = name; (brace = strchr(brace, '{')); brace++)
		if (!starts_with(brace, "{id}"))
			return false;
	return !strpbrk(name, "/*");
}

static bool names_conversation(const struct file_rules *pid_file)
{
	return pid_file->id.count || (pid_file->path && strstr(pid_file->path, "{id}"));
}

static void check_files(const struct definition_parser *p)
{
	const struct definition *d = p->out;
	const struct file_rules *pid_file = &d->pid_file, *transcript = &d->transcript;
	int pid_line = line_of(p, "pid_file", "path"), line = line_of(p, "transcript", "path");
	bool has_pid_id = names_conversation(pid_file);

	if (!d->home && (is_in_home(pid_file->path) || is_in_home(transcript->path)))
		ADD_PROBLEM(
		        p, is_in_home(pid_file->path) ? pid_line : line,
		        "this path is relative, but there is no [agent] home that it could be in");
	if (pid_file->path && !strstr(pid_file->path, "{pid}") &&
	    !json_path_tests_pid(&pid_file->id))
		ADD_PROBLEM(p, pid_line,
		            "[pid_file] path needs a {pid}, unless `id` has one, as in "
		            "[pid={pid}].session");
	if (!pid_file->path && (pid_file->rules.count || pid_file->id.count))
		ADD_PROBLEM(p, 0, "[pid_file] needs a path");
	if (d->reader && (!d->home || !transcript->path))
		ADD_PROBLEM(p, line_of(p, "agent", "reader"),
		            "a reader needs [agent] home and [transcript] path");
	if (!transcript->path && transcript->rules.count)
		ADD_PROBLEM(p, 0, "[transcript] needs a path");
	if (transcript->last_row &&
	    (!transcript->rows.count || !is_file_name(transcript->last_row)))
		ADD_PROBLEM(p, line_of(p, "transcript", "last_row"),
		            "[transcript] last_row needs `rows`, and takes a file's name, such as "
		            "{id}.json");
	if (transcript->rows.count && transcript->id.count)
		ADD_PROBLEM(p, line_of(p, "transcript", "id"),
		            "[transcript] with `rows` takes its id from the {id} in its path");
	if (!transcript->path || d->reader)
		return;
	if (!strstr(transcript->path, "{id}") && (has_pid_id || !transcript->id.count))
		ADD_PROBLEM(p, line, "[transcript] path needs an {id}%s",
		            has_pid_id ? "" : ", unless `id` says where its first row has that");
	if (!row_rules_have(&transcript->rules, ACTION_TIME, NULL) ||
	    !row_rules_have(&transcript->rules, ACTION_PROMPT, NULL) ||
	    !row_rules_have(&transcript->rules, ACTION_TURN, "done"))
		ADD_PROBLEM(p, line,
		            "[transcript] needs the actions `time`, `prompt` and `turn = done`");
}

static void check_command(const struct definition_parser *p)
{
	const struct cli_syntax *s = &p->out->syntax;
	const char *names[] = { "switches", "valued", "optional", "listed" };
	const char *lists[] = { s->switches, s->valued, s->optional, s->listed };
	AUTO(freep) char *first = s->resume ? xstrndup(s->resume, strcspn(s->resume, " ")) : NULL;

	if (streq_ptr(first, p->out->program))
		ADD_PROBLEM(p, line_of(p, "command", "resume"),
		            "[command] resume has only the words after the program's name");
	for (size_t i = 0; i < COUNT(lists); i++) {
		AUTO(freep) char *flags = xstrdup(lists[i]);

		for (char *rest = flags, *flag; (flag = strsep(&rest, " "));)
			for (size_t j = 0; j < i; j++)
				if (word_in(flag, lists[j]))
					ADD_PROBLEM(p,
					            MAX(line_of(p, "command", names[i]),
					                line_of(p, "command", names[j])),
					            "[command] %.60s is in both %s and %s", flag,
					            names[j], names[i]);
	}
}

static void check_states(const struct definition_parser *p)
{
	const struct definition *d = p->out;
	int working_line = MAX(line_of(p, "screen", "working"), line_of(p, "title", "working"));

	if (working_line && !d->app && !pattern_rules_have(&d->screen, RULE_WAITING) &&
	    !pattern_rules_have(&d->title, RULE_WAITING) &&
	    !row_rules_have(&d->transcript.rules, ACTION_STATE, "waiting") &&
	    !row_rules_have(&d->pid_file.rules, ACTION_STATE, "waiting"))
		ADD_PROBLEM(p, working_line,
		            "no rule says when it is `waiting`, so its turns would never end");
	if (d->box.count && !pattern_rules_have(&d->box, RULE_EMPTY))
		ADD_PROBLEM(p, line_of(p, "box", "draft"),
		            "[box] needs a rule for `empty`, or no prompt could be typed");
}

/* The flag that resumes need not be listed again. Nor need the variables in paths. */
static void add_implied_words(struct definition *d)
{
	struct cli_syntax *s = &d->syntax;
	const char *paths[] = { d->home, d->pid_file.path, d->transcript.path };

	if (s->resume && !starts_with(s->resume, "{id}")) {
		AUTO(freep) char *word = xstrndup(s->resume, strcspn(s->resume, " ="));

		definition_add_word(&s->selectors, word);
	}
	AUTO(freep) char *selectors = xstrdup(s->selectors);

	for (char *rest = selectors, *flag; (flag = strsep(&rest, " "));) {
		if (*flag == '-' && !word_in(flag, s->valued) && !word_in(flag, s->switches))
			definition_add_word(&s->optional, flag);
		definition_add_word(&s->dropped, flag);
	}
	for (size_t i = 0; i < COUNT(paths); i++) {
		for (const char *at = paths[i]; at && (at = strchr(at, '$'));) {
			at++;
			AUTO(freep) char *variable = xstrndup(at, strcspn(at, "/ "));

			definition_add_word(&d->settings, variable);
		}
	}
}

bool pattern_rules_have(const struct pattern_rules *rules, enum rule_meaning meaning)
{
	for (size_t i = 0; i < rules->count; i++)
		if (rules->items[i].meaning == meaning)
			return true;
	return false;
}

static void complete(struct definition *d)
{
	add_implied_words(d);
	d->keys.interrupt = d->keys.interrupt ? d->keys.interrupt : xstrdup("Escape");
	d->keys.clear = d->keys.clear ? d->keys.clear : xstrdup("C-c");
	d->keys.dismiss = d->keys.dismiss ? d->keys.dismiss : xstrdup("Escape");
	d->needs_pairing =
	        d->transcript.path && (d->pid_file.may_lag || !names_conversation(&d->pid_file));
	d->needs_polling = pattern_rules_have(&d->screen, RULE_WORKING) ||
	                   pattern_rules_have(&d->screen, RULE_AWAITING) ||
	                   pattern_rules_have(&d->screen, RULE_WAITING);
}

struct definition *definition_parse(const char *kind, const char *path, struct bytes text,
                                    struct strv *problems)
{
	AUTO(freep) char *builtin_path = xasprintf("built-in %s.ini", kind);
	AUTO(strv_free) struct strv found = { 0 };
	struct definition *d = xcalloc(1, sizeof *d);
	struct definition_parser p = {
		.out = d, .problems = &found, .path = path ? path : builtin_path, .pass = PASS_ALL
	};

	if (memchr(text.ptr, 0, text.len))
		ADD_PROBLEM(&p, 0, INI_NOT_TEXT);
	else
		read_text(&p, text);
	/* After a mistake, whatever is missing may only be on the line that has it. */
	if (!found.count && !d->program)
		ADD_PROBLEM(&p, 0, "it needs a line `program = NAME` under [agent]");
	if (!found.count) {
		check_files(&p);
		check_command(&p);
		check_states(&p);
	}
	strv_add_all(problems, found.items);
	if (found.count) {
		definition_freep(&d);
		return NULL;
	}
	d->kind = xstrdup(kind);
	d->file = xstrdup(path);
	d->text = xstrndup((const char *)text.ptr, text.len);
	complete(d);
	return d;
}

void definition_freep(struct definition **definition)
{
	struct definition *d = *definition;

	if (!d)
		return;
	for (const struct definition_key *key = definition_keys; key->section; key++)
		definition_key_free(key, d);
	row_rules_free(&d->pid_file.rules);
	row_rules_free(&d->transcript.rules);
	free(d->kind);
	free(d->file);
	free(d->text);
	free(d);
	*definition = NULL;
}
