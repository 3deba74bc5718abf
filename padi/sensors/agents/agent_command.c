#include "padi/sensors/agents/agent_command.h"

#include "padi/base/cmdline.h"
#include "padi/base/text.h"
#include "padi/sensors/agents/adapter.h"

static bool is_prefix_word(const char *word)
{
	return word[strcspn(word, "=/")] == '=' || word_in(word, "env exec command nice time");
}

bool agent_command_matches(const char *line)
{
	for (bool piped = false; *line; line += *line != 0) {
		AUTO(strv_free) struct strv argv = { 0 };

		for (char *word; (word = cmdline_take_word(&line));) {
			if (!argv.count && streq(word, "-u")) /* as in `env -u NAME` */
				free(cmdline_take_word(&line));
			else if (argv.count || !is_prefix_word(word))
				strv_add(&argv, word);
			free(word);
		}
		struct invocation cli = adapter_recognise(&argv, NULL);
		if (cli.adapter && !cli.one_shot && !piped)
			return true;
		piped = line[0] == '|' && line[1] != '|';
		line += line[0] == '|' && line[1] == '|';
	}
	return false;
}

/* Claude Code saves a fork only at its first prompt. Until then, to resume is to fork again. */
static void repeat_fork(const struct strv *argv, struct strv *out)
{
	if (!strv_has(argv, "--fork-session"))
		return;
	for (char *const *word = argv->items; *word; word++) {
		bool is_named = word_in(*word, "-r --resume") && word[1] && *word[1] != '-';

		if (is_named || word_in(*word, "-c --continue") ||
		    starts_with(*word, "--resume=")) {
			strv_add(out, *word);
			if (is_named)
				strv_add(out, word[1]);
			strv_add(out, "--fork-session");
			return;
		}
	}
}

bool agent_command_resume(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out)
{
	AUTO(strv_free) struct strv flags = { 0 };
	struct invocation cli = adapter_recognise(argv, &flags);

	if (!cli.adapter || cli.one_shot || !streq(cli.adapter->kind, kind))
		return false;
	for (size_t i = 0; i <= cli.program_at; i++)
		strv_add(out, argv->items[i]);
	if (session_id) {
		strv_add(out, cli.adapter->syntax.resume);
		strv_add(out, session_id);
	} else if (cli.adapter == &adapter_claude) {
		repeat_fork(argv, out);
	}
	strv_add_all(out, flags.items);
	return true;
}

/* Rewrite the path, or list of paths, that starts `at` bytes into *word. */
static void make_absolute(char **word, size_t at, const char *base, bool has_commas)
{
	struct buf out = { 0 };

	buf_add(&out, *word, at);
	for (const char *path = *word + at;; path++) {
		size_t len = strcspn(path, has_commas ? "," : "");

		if (len && !strchr("/~{", *path)) /* "{" starts inline JSON, not a path */
			buf_printf(&out, "%s/", base);
		buf_add(&out, path, len);
		path += len;
		if (!*path)
			break;
		buf_byte(&out, ',');
	}
	free(*word);
	*word = buf_str(&out);
}

/* If words[i] holds a value of one of the flags, the offset of that value in the word; else -1. */
static int find_value(const struct cli_syntax *s, char *const *words, size_t i, const char *flags)
{
	AUTO(freep) char *flag = xstrndup(words[i], strcspn(words[i], "="));
	size_t before = i - 1;

	if (*flag == '-')
		return word_in(flag, flags) && words[i][strlen(flag)] ? (int)strlen(flag) + 1 : -1;
	while (before && *words[before] != '-')
		before--;
	bool is_value = before == i - 1 || word_in(words[before], s->listed);

	return is_value && word_in(words[before], flags) ? 0 : -1;
}

char *agent_command_directory(const struct strv *argv, const char *from)
{
	struct invocation cli = adapter_recognise(argv, NULL);

	for (size_t i = cli.program_at + 1; cli.adapter && i < argv->count; i++) {
		int at = find_value(&cli.adapter->syntax, argv->items, i,
		                    cli.adapter->syntax.directory);

		if (at >= 0) {
			char *named = xstrdup(argv->items[i] + at);

			make_absolute(&named, 0, from, false);
			return named;
		}
	}
	return NULL;
}

void agent_command_relocate(struct strv *argv, const char *from, const char *to)
{
	struct invocation cli = adapter_recognise(argv, NULL);
	AUTO(freep) char *named = agent_command_directory(argv, from);
	char **words = argv->items;

	if (!cli.adapter || *from != '/')
		return;
	const struct cli_syntax *s = &cli.adapter->syntax;
	for (size_t i = 0; i <= cli.program_at; i++)
		if (*words[i] == '.' || (!i && strchr(words[i], '/')))
			make_absolute(&words[i], 0, from, false);
	for (size_t i = cli.program_at + 1; i < argv->count; i++) {
		int at = find_value(s, words, i, s->paths);

		if (at >= 0)
			make_absolute(&words[i], (size_t)at, named ? named : from,
			              s->has_comma_lists);
		at = find_value(s, words, i, s->directory);
		if (at >= 0) {
			AUTO(freep) char *moved = xasprintf("%.*s%s", at, words[i], to);

			text_set(&words[i], moved);
		}
	}
}
