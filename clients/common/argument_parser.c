#include "clients/common/argument_parser.h"

#include <errno.h>
#include <inttypes.h>

#include "clients/common/duration.h"
#include "proto/lib/spelling.h"
#include "proto/screen/screen.h"

static const char DIGITS[] = "0123456789";

const char *flag_value(const struct invocation *in, const char *name)
{
	return env_get(&in->given, name);
}

void flag_values(const struct invocation *in, const char *name, struct strv *out)
{
	for (size_t i = 0; i < in->given.count; i++)
		if (env_matches(in->given.items[i], WORDS(name)))
			strv_add(out, in->given.items[i] + strlen(name) + 1);
}

static const struct flag *find_flag(const struct flag *flags, const char *name, size_t len)
{
	for (; flags && flags->name; flags++)
		if (strlen(flags->name) == len && !strncmp(flags->name, name, len))
			return flags;
	return NULL;
}

static bool is_blank(const char *text)
{
	return !text[strspn(text, " \t\r\n\v\f")];
}

static const struct flag *find_letter(const struct flag *flags, const char *letters, char letter)
{
	if (!letters || !strchr(letters, letter))
		return NULL;
	while (flags->name && flags->name[0] != letter)
		flags++;
	return flags->name ? flags : NULL;
}

const struct flag *flag_named_by(const struct command *c, const char *word, const char **joined)
{
	const struct flag *flag;

	if (word[1] == '-') {
		size_t len = strcspn(word + 2, "=");

		*joined = word[2 + len] ? word + 3 + len : NULL;
		flag = find_flag(command_common_flags, word + 2, len);
		return flag || !c ? flag : find_flag(c->flags, word + 2, len);
	}
	*joined = word[2] ? word + 2 + (word[2] == '=') : NULL;
	flag = streq(word, "-h")   ? find_flag(command_common_flags, "help", strlen("help"))
	       : streq(word, "-v") ? find_flag(command_common_flags, "version", strlen("version"))
	       : c                 ? find_letter(c->flags, c->letters, word[1])
	                           : NULL;
	return flag && *joined && !flag->takes ? NULL : flag;
}

static int set_flag(struct invocation *in, const struct flag *flag, const char *text,
                    struct error *err)
{
	if (flag->takes && is_blank(text))
		return FAIL(err, ERR_USAGE, "--%s must not be blank", flag->name);
	if (flag->takes && !flag->repeats && flag_value(in, flag->name))
		return FAIL(err, ERR_USAGE, "--%s was given twice", flag->name);
	strv_take(&in->given, xasprintf("%s=%s", flag->name, text));
	return 0;
}

static int refuse_flag(const struct command *c, const char *word, struct error *err)
{
	const char *name = word + strspn(word, "-");
	AUTO(freep) char *typed = xstrndup(name, strcspn(name, "="));
	const struct flag *lists[] = { c ? c->flags : NULL, command_common_flags };
	struct spelling nearest = spelling_begin(typed);
	AUTO(buf_free) struct buf hint = { 0 };

	for (size_t i = 0; i < COUNT(lists); i++)
		for (const struct flag *flag = lists[i]; flag && flag->name; flag++)
			if (flag->help)
				spelling_consider(&nearest, flag->name);
	if (c && c->words.max == WORDS_ANY)
		buf_puts(&hint, " (put -- before words that start with a dash)");
	if (nearest.best)
		buf_printf(&hint, "; did you mean --%s? See", nearest.best);
	return FAIL(err, ERR_USAGE, "unknown flag %.80s%s%s `kolu %s%s--help`", word,
	            buf_str(&hint), nearest.best ? "" : "; see", c ? c->name : "", c ? " " : "");
}

static int take_flag(struct argument_parser *p, const char *word, struct error *err)
{
	const struct command *c = p->in->command;
	const char *joined;
	const struct flag *flag = flag_named_by(c, word, &joined);

	if (!flag && c && c->own_flag_takes_value) {
		p->own_value_pending = c->own_flag_takes_value(p->in, word);
		strv_add(&p->in->words, word);
		return 0;
	}
	if (!flag)
		return refuse_flag(c, word, err);
	if (!flag->takes && joined)
		return FAIL(err, ERR_USAGE, "--%s takes no value", flag->name);
	p->pending = flag->takes && !joined ? flag : NULL;
	return p->pending ? 0 : set_flag(p->in, flag, joined ? joined : "", err);
}

static int refuse_verb(const char *word, struct error *err)
{
	/* What tmux and other tools call our verbs. */
	static const char *const OTHER_NAMES[][2] = {
		{ "new", "create" },
		{ "new-session", "create" },
		{ "new-window", "create" },
		{ "start", "create" },
		{ "a", "attach" },
		{ "at", "attach" },
		{ "switch", "attach" },
		{ "list-sessions", "ls" },
		{ "ps", "ls" },
		{ "rm", "kill" },
		{ "kill-server", "stop" },
		{ "capture-pane", "snapshot" },
		{ "send-keys", "send" },
		{ "version", "--version" },
	};
	struct spelling nearest = spelling_begin(word);

	for (size_t i = 0; command_at(i); i++)
		spelling_consider(&nearest, command_at(i)->name);
	for (size_t i = 0; i < COUNT(OTHER_NAMES); i++)
		if (streq(word, OTHER_NAMES[i][0]))
			nearest.best = OTHER_NAMES[i][1];
	if (nearest.best)
		return FAIL(err, ERR_USAGE, "unknown verb '%.80s'; did you mean `kolu %s`?", word,
		            nearest.best);
	return FAIL(err, ERR_USAGE, "unknown verb '%.80s'; see `kolu --help`", word);
}

static int take_verb(const char *word, struct invocation *in, struct error *err)
{
	in->command = command_find(word);
	if (!in->command && streq(word, "help"))
		strv_add(&in->given, "help=");
	else if (!in->command)
		return refuse_verb(word, err);
	return 0;
}

static int check_words(const struct invocation *in, struct error *err)
{
	const struct command *c = in->command;

	if (in->words.count < c->words.min)
		return FAIL(err, ERR_USAGE, "usage: kolu %s %s; see `kolu %s --help`", c->name,
		            c->words.usage, c->name);
	if (in->words.count > c->words.max)
		return FAIL(err, ERR_USAGE, "unexpected argument '%.80s'; see `kolu %s --help`",
		            in->words.items[c->words.max], c->name);
	if (in->words.count && c->words.usage &&
	    starts_with(c->words.usage + (*c->words.usage == '['), "ID") &&
	    is_blank(in->words.items[0]))
		return FAIL(err, ERR_USAGE, "the terminal's id is empty");
	return 0;
}

int arguments_take(struct argument_parser *p, const char *word, struct error *err)
{
	struct invocation *in = p->in;
	const struct flag *pending = p->pending;
	bool is_flag = !p->flags_over && !p->own_value_pending && word[0] == '-' && word[1];

	p->pending = NULL;
	p->own_value_pending = false;
	if (pending)
		return set_flag(in, pending, word, err);
	if (is_flag && !streq(word, "--"))
		return take_flag(p, word, err);
	if (!is_flag && !in->command)
		return take_verb(word, in, err);
	if (!is_flag || (in->command && in->command->own_flag_takes_value))
		strv_add(&in->words, word);
	p->flags_over |= is_flag || in->command->words.end_flags;
	return 0;
}

int arguments_parse(int argc, char **argv, struct invocation *in, struct error *err)
{
	struct argument_parser p = { .in = in };

	in->argv = argv;
	for (int i = 1; i < argc; i++)
		if (arguments_take(&p, argv[i], err) < 0)
			return -1;
	if (p.pending)
		return FAIL(err, ERR_USAGE, "--%s needs a value: --%s %s", p.pending->name,
		            p.pending->name, p.pending->takes);
	if (!in->command || flag_value(in, "help") || flag_value(in, "version"))
		return 0;
	return check_words(in, err);
}

void arguments_format_flags(const struct invocation *in, const char *except, struct strv *out)
{
	for (size_t i = 0; i < in->given.count; i++) {
		const char *flag = in->given.items[i];
		bool is_switch = !strchr(flag, '=')[1];

		if (!env_matches(flag, WORDS(except)))
			strv_take(out, xasprintf("--%.*s", (int)strlen(flag) - is_switch, flag));
	}
}

int parse_number(const char *text, const char *what, int64_t min, int64_t max, int64_t *out,
                 struct error *err)
{
	errno = 0;
	int64_t number = strtoll(text, NULL, 10);

	if (!*text || text[strspn(text, DIGITS)] || errno || number < min || number > max)
		return FAIL(err, ERR_USAGE,
		            "%s must be a whole number from %" PRId64 " to %" PRId64
		            ", not '%.40s'",
		            what, min, max, text);
	*out = number;
	return 0;
}

int flag_duration(const struct invocation *in, const char *name, int64_t min_ms, int64_t *ms,
                  struct error *err)
{
	const char *text = flag_value(in, name);
	AUTO(freep) char *what = xasprintf("--%s", name);

	return text ? duration_parse(text, what, min_ms, ms, err) : 0;
}

int flag_number(const struct invocation *in, const char *name, int64_t min, int64_t max,
                int64_t *out, struct error *err)
{
	const char *text = flag_value(in, name);
	AUTO(freep) char *what = xasprintf("--%s", name);

	return text ? parse_number(text, what, min, max, out, err) : 0;
}

int flag_pack_number(const struct invocation *in, const char *name, int64_t min, int64_t max,
                     struct pack *args, const char *key, struct error *err)
{
	int64_t number = 0;

	if (flag_number(in, name, min, max, &number, err) < 0)
		return -1;
	if (flag_value(in, name))
		pack_int(args, key, number);
	return 0;
}

int arguments_pack_size(const char *text, struct pack *args, struct error *err)
{
	size_t len = strcspn(text, "xX");
	AUTO(freep) char *width = xstrndup(text, len);
	int64_t cols, rows;

	if (!text[len])
		return FAIL(err, ERR_USAGE, "a size is COLSxROWS, such as 120x40, not '%.40s'",
		            text);
	if (parse_number(width, "the size's columns", SCREEN_COLS_MIN, SCREEN_COLS_MAX, &cols,
	                 err) < 0 ||
	    parse_number(text + len + 1, "the size's rows", SCREEN_ROWS_MIN, SCREEN_ROWS_MAX, &rows,
	                 err) < 0)
		return -1;
	pack_int(args, "cols", cols);
	pack_int(args, "rows", rows);
	return 0;
}
