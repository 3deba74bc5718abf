#include "padi/sensors/launcher/shell_text_parser.h"

#include <ctype.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"
#include "proto/lib/buf.h"

size_t shell_text_name_length(const char *text)
{
	size_t len = 0;

	while (text[len] == '_' || isalpha((uint8_t)text[len]) ||
	       (len && isdigit((uint8_t)text[len])))
		len++;
	return len;
}

static bool is_assignment(const char *word)
{
	size_t len = shell_text_name_length(word);

	return len && word[len] == '=';
}

/* Returns the index after `env` and its arguments, or `at` unchanged if env has any flag but -u. */
static size_t skip_env(const struct strv *words, size_t at, struct strv *variables)
{
	AUTO(strv_free) struct strv found = { 0 };
	size_t i = at + 1;

	for (; i < words->count; i++) {
		const char *word = words->items[i];

		if (word_in(word, "-u --unset") && i + 1 < words->count)
			strv_add(&found, words->items[++i]);
		else if (starts_with(word, "--unset="))
			strv_add(&found, strchr(word, '=') + 1);
		else if (starts_with(word, "-u"))
			strv_add(&found, word + 2);
		else if (is_assignment(word))
			strv_add(&found, word);
		else if (*word != '-')
			break;
		else if (!streq(word, "--"))
			return at;
	}
	strv_add_all(variables, found.items);
	return i;
}

static void find_program(struct shell_command *c)
{
	while (c->program_at < c->words.count) {
		const char *word = c->words.items[c->program_at];
		size_t next = c->program_at + 1;

		if (is_assignment(c->quoted.items[c->program_at]))
			strv_add(&c->variables, word);
		else if (streq(basename(word), "env"))
			next = skip_env(&c->words, c->program_at, &c->variables);
		else if (!word_in(word,
		                  "command exec builtin time noglob nocorrect and or not if then "
		                  "else do begin { !"))
			return;
		if (next == c->program_at)
			return;
		c->bypasses_aliases |= word_in(basename(word), "command exec env");
		c->program_at = next;
	}
}

static const char *skip_blanks(const char *at)
{
	while (*at == ' ' || *at == '\t' || starts_with(at, "\\\n"))
		at += *at == '\\' ? 2 : 1;
	return *at == '#' ? at + strcspn(at, "\n") : at;
}

struct shell_text shell_text_parse(const char *text)
{
	struct shell_text t = { .is_sequence = true };

	for (const char *at = text; *at;) {
		struct shell_command c = { .start = (size_t)(skip_blanks(at) - text) };

		for (;;) {
			const char *start = at = skip_blanks(at);
			char *word = cmdline_take_word(&at);

			if (!word)
				break;
			strv_take(&c.words, word);
			strv_take(&c.quoted, xstrndup(start, (size_t)(at - start)));
			c.end = (size_t)(at - text);
		}
		if (c.words.count) {
			find_program(&c);
			t.commands = xrealloc(t.commands, (t.count + 1) * sizeof c);
			t.commands[t.count++] = c;
		}
		t.is_sequence &= !*at || strchr(";\n", *at) || starts_with(at, "&&");
		at += starts_with(at, "&&") ? 2 : *at != 0;
	}
	return t;
}

void shell_text_free(struct shell_text *t)
{
	for (size_t i = 0; i < t->count; i++) {
		strv_free(&t->commands[i].words);
		strv_free(&t->commands[i].quoted);
		strv_free(&t->commands[i].variables);
	}
	free(t->commands);
	*t = (struct shell_text){ 0 };
}

/* A backslash inside double quotes is not literal, as the shells disagree on its meaning. */
static bool is_literal(const char *quoted)
{
	for (char quote = 0; *quoted; quoted++) {
		if (quote ? *quoted == quote : *quoted == '\'' || *quoted == '"')
			quote = (char)(quote ? 0 : *quoted);
		else if (!quote && *quoted == '\\' && quoted[1])
			quoted++;
		else if (strchr(!quote ? "$`*?[{~<>!" : quote == '"' ? "$`\\!" : "", *quoted))
			return false;
	}
	return true;
}

bool shell_command_is_literal(const struct shell_command *c, size_t from, size_t to)
{
	while (from < to && is_literal(c->quoted.items[from]))
		from++;
	return from >= to;
}

char *shell_command_text(const struct shell_command *c, size_t from, size_t to)
{
	struct buf text = { 0 };

	for (size_t i = from; i < to; i++)
		buf_printf(&text, "%s%s", i > from ? " " : "", c->quoted.items[i]);
	return buf_str(&text);
}

struct strv shell_text_tail(const struct strv *words, size_t from)
{
	return (struct strv){ words->items + from, words->count - from };
}

static bool is_shell(const struct strv *argv)
{
	const char *name = argv->count ? basename(argv->items[0]) : "";

	return word_in(name + (*name == '-'), CMDLINE_SHELLS);
}

/* The index of the script or the code that a shell is to run; argv->count if there is none. */
static size_t find_operand(const struct strv *argv, bool *is_code)
{
	size_t i = 1;

	for (; i < argv->count && strchr("-+", *argv->items[i]); i++) {
		const char *flag = argv->items[i];

		*is_code |= flag[0] == '-' && flag[1] != '-' && strchr(flag, 'c');
		i += word_in(flag, "--rcfile --init-file --init-command -C -o +o -O +O");
	}
	return MIN(i, argv->count);
}

const char *shell_text_code(const struct strv *argv)
{
	bool is_code = false;
	size_t operand = is_shell(argv) ? find_operand(argv, &is_code) : 0;

	return is_code ? argv->items[operand] : NULL;
}

bool shell_text_is_interactive(const struct strv *argv)
{
	return is_shell(argv) && find_operand(argv, &(bool){ false }) == argv->count;
}
