#include "padi/sensors/agents/agent_command.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"

/* Strip the folder, the version and what packagers add: "/a/.claude-wrapped" gives "claude". */
static void program_name(const char *path, char out[static NAME_SIZE])
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	name += *name == '.';
	text_set_line(out, NAME_SIZE, bytes_of(name));
	for (char *at = out; *(at += strcspn(at, ".-@")); at++) {
		if (*at == '@' || word_in(at, ".exe .js .mjs .cjs .sh -wrapped -unwrapped")) {
			*at = 0;
			return;
		}
	}
}

/* Whether the flag makes an interpreter run code from its command line, also when it is combined
 * with other letters, as in `sh -ec`. Such code is never taken for an agent. */
static bool is_code_flag(const char *flag, bool only_c)
{
	if (*flag == '-' && flag[1] != '-')
		return strpbrk(flag, only_c ? "c" : "cemp");
	return starts_with(flag, "--eval") || starts_with(flag, "--print") ||
	       starts_with(flag, "--call");
}

bool agent_command_is_interpreter(const char *word)
{
	char name[NAME_SIZE];

	program_name(word, name);
	return starts_with(name, "python") ||
	       word_in(name, "sh bash dash zsh fish node nodejs bun deno perl ruby");
}

size_t agent_command_program_at(const struct strv *argv)
{
	char name[NAME_SIZE];

	program_name(argv->items[0], name);
	bool is_shell = word_in(name, "sh bash dash zsh fish"),
	     is_runner = word_in(name, "npx bunx");
	if (!is_runner && !agent_command_is_interpreter(argv->items[0]))
		return 0;
	for (size_t i = 1; i < argv->count; i++) {
		const char *word = argv->items[i];

		if (word_in(word, is_runner ? "-p --package" : "-r --require --import"))
			i++;
		else if (is_code_flag(word, is_shell || is_runner))
			break;
		else if (*word != '-' && !streq(word, "run"))
			return i;
	}
	return 0;
}

/* Claude Code's installer names the program file after its version: claude/versions/2.1.0. */
static bool is_version_of(const struct definition *a, const char *word)
{
	AUTO(freep) char *folder = xasprintf("/%s/versions/", a->program);
	const char *found = strstr(word, folder), *version = found ? found + strlen(folder) : "";

	return *version && !version[strspn(version, "0123456789.")];
}

static bool is_program_of(const struct definition *a, const char *word, bool interpreted)
{
	const char *package = interpreted && a->package ? strstr(word, a->package) : NULL;
	char name[NAME_SIZE];

	program_name(word, name);
	if (streq(name, a->program) || word_in(name, a->aliases) || is_version_of(a, word))
		return true;
	/* The package's name must end there, because other packages have it as a prefix. */
	if (!package || !strchr("/@", package[strlen(a->package)]))
		return false;
	return package == word || (package[-1] == '/' && word_in(name, "cli index"));
}

static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1];
}

bool agent_command_is_permission(const char *word)
{
	return text_has_any(word, "danger yolo bypass --allowed --allow- --always-approve") ||
	       word_in(word,
	               "-y --auto --full-auto --approve-for-me auto auto_edit acceptEdits never");
}

/* Whether an unknown flag could be a restriction. Short flags such as -sy always could. */
static bool may_restrict(const char *flag)
{
	return flag[1] != '-' ||
	       text_has_any(flag, "sandbox permi tool allow deny polic approv restrict "
	                          "limit max budget only block exclu trust safe disable "
	                          "no- read network mode setting config");
}

static bool takes_value(const struct cli_syntax *s, const char *flag)
{
	return word_in(flag, s->valued) || word_in(flag, s->secrets) ||
	       word_in(flag, s->optional) || word_in(flag, s->listed);
}

static bool is_known_flag(const struct cli_syntax *s, const char *flag)
{
	return takes_value(s, flag) || word_in(flag, s->switches);
}

/* How many of the words that follow a flag are its values. */
static size_t count_values(const struct cli_syntax *s, const char *flag, char *const *following)
{
	size_t count = 0;

	/* Gemini CLI and OpenCode read `--yolo false` as turning it off. */
	if (word_in(flag, s->switches))
		return *following && word_in(*following, "true false");
	if (word_in(flag, s->valued))
		return *following != NULL;
	while (following[count] && !is_flag(following[count]) &&
	       (!count || word_in(flag, s->listed)))
		count++;
	return count;
}

struct cli_parse {
	struct agent_invocation cli;
	struct strv kept, with_unknown; /* with_unknown also has the unknown flags and values */
	const char *dropped_unknown;    /* the first unknown flag that kept lacks */
	bool has_permission;
	bool names_conversation; /* the command that is being made from it does */
};

/* Returns how many words the flag and its values take. */
static size_t parse_flag(char *const *words, struct cli_parse *p)
{
	struct agent_invocation *cli = &p->cli;
	const struct cli_syntax *s = &cli->definition->syntax;
	const char *attached = strchr(*words, '=');
	AUTO(freep) char *flag = xstrndup(*words, strcspn(*words, "="));

	attached = attached ? attached + 1 : NULL;
	if (flag[1] != '-' && strlen(flag) > 2 && !is_known_flag(s, flag) &&
	    takes_value(s, (char[]){ '-', flag[1], 0 })) {
		attached = *words + 2; /* as in -sread-only */
		flag[2] = 0;
	}
	size_t values = attached ? 0 : count_values(s, flag, words + 1);
	bool is_known = is_known_flag(s, flag);
	/* The word after an unknown flag may be its value or a prompt. */
	bool is_clear = is_known || !values;

	cli->has_unknown_word |= !is_known;
	if (!is_clear && may_restrict(flag))
		TEXT_SET_LINE(cli->unsafe_flag, flag);
	if (!is_clear && !p->dropped_unknown)
		p->dropped_unknown = *words;
	if (word_in(flag, s->selectors) && (attached || values))
		TEXT_SET_LINE(cli->conversation, attached ? attached : words[1]);
	bool is_dropped =
	        word_in(flag, s->dropped) || (p->names_conversation && word_in(flag, s->new_only));

	for (size_t i = 0; !is_dropped && i <= values; i++) {
		strv_add(&p->with_unknown, words[i]);
		if (is_clear)
			strv_add(&p->kept, words[i]);
		p->has_permission |= is_clear && agent_command_is_permission(words[i]);
	}
	cli->has_secret |= word_in(flag, s->secrets);
	cli->resumes |= word_in(flag, s->selectors);
	cli->one_shot |= word_in(flag, s->one_shots);
	if (word_in(flag, s->utilities) ||
	    (!is_known && word_in(flag, "-h --help -v -V --version")))
		cli->definition = NULL;
	return 1 + values;
}

static void parse_arguments(char *const *words, struct cli_parse *p)
{
	struct agent_invocation *cli = &p->cli;
	const struct cli_syntax *s = &cli->definition->syntax;
	const char *subcommand = NULL;

	while (cli->definition && *words && !streq(*words, "--")) {
		if (is_flag(*words)) {
			words += parse_flag(words, p);
			continue;
		}
		if (subcommand && word_in(subcommand, s->selectors) && !*cli->conversation)
			TEXT_SET_LINE(cli->conversation, *words);
		else
			cli->has_unknown_word |=
			        !word_in(*words, s->selectors) && !strchr(*words, ' ');
		if (!subcommand) {
			subcommand = *words;
			cli->one_shot |= word_in(*words, s->one_shots);
			if (word_in(*words, s->utilities))
				cli->definition = NULL;
		}
		words++;
	}
	cli->has_unknown_word |= *words != NULL;
	if (p->dropped_unknown && p->has_permission && !*cli->unsafe_flag)
		TEXT_SET_LINE(cli->unsafe_flag, p->dropped_unknown);
}

/* If kind is not NULL, no other definition is tried. */
static struct agent_invocation parse(const struct strv *argv, const char *kind,
                                     bool names_conversation, struct strv *kept)
{
	const struct catalog *all = definitions_get();
	struct cli_parse p = { .names_conversation = names_conversation };

	if (!argv->count)
		return p.cli;
	p.cli.program_at = agent_command_program_at(argv);
	for (size_t i = 0; i < all->count && !p.cli.definition; i++)
		if ((!kind || streq(kind, all->items[i]->kind)) &&
		    is_program_of(all->items[i], argv->items[p.cli.program_at], p.cli.program_at))
			p.cli.definition = all->items[i];
	if (p.cli.definition)
		parse_arguments(argv->items + p.cli.program_at + 1, &p);
	if (kept)
		strv_add_all(kept, *p.cli.unsafe_flag ? p.with_unknown.items : p.kept.items);
	strv_free(&p.kept);
	strv_free(&p.with_unknown);
	return p.cli;
}

struct agent_invocation agent_command_parse(const struct strv *argv, struct strv *kept)
{
	return parse(argv, NULL, false, kept);
}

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
		struct agent_invocation cli = agent_command_parse(&argv, NULL);
		if (cli.definition && !cli.one_shot && !piped)
			return true;
		piped = line[0] == '|' && line[1] != '|';
		line += line[0] == '|' && line[1] == '|';
	}
	return false;
}

/* An agent may save a fork only at its first prompt. Until then, to resume is to fork again. */
static void repeat_fork(const struct cli_syntax *s, char *const *words, struct strv *out)
{
	char *const *fork = words;

	while (*fork && !word_in(*fork, s->fork))
		fork++;
	for (; *fork && *words; words++) {
		AUTO(freep) char *flag = xstrndup(*words, strcspn(*words, "="));
		size_t values = streq(flag, *words) ? count_values(s, flag, words + 1) : 0;

		if (!word_in(flag, s->fork_sources) ||
		    (takes_value(s, flag) && !values && streq(flag, *words)))
			continue;
		for (size_t i = 0; i <= values; i++)
			strv_add(out, words[i]);
		strv_add(out, *fork);
		return;
	}
}

void agent_command_select(const struct definition *definition, const char *session_id,
                          struct strv *out)
{
	AUTO(freep) char *words = xstrdup(definition->syntax.resume);

	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		const char *mark = strstr(word, "{id}");

		strv_take(out, mark ? xasprintf("%.*s%s%s", (int)(mark - word), word, session_id,
		                                mark + strlen("{id}"))
		                    : xstrdup(word));
	}
}

bool agent_command_resume(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out)
{
	AUTO(strv_free) struct strv flags = { 0 };
	struct agent_invocation cli = parse(argv, kind, session_id, &flags);

	if (!cli.definition || cli.one_shot)
		return false;
	for (size_t i = 0; i <= cli.program_at; i++)
		strv_add(out, argv->items[i]);
	if (session_id)
		agent_command_select(cli.definition, session_id, out);
	else
		repeat_fork(&cli.definition->syntax, argv->items, out);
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
	struct agent_invocation cli = agent_command_parse(argv, NULL);

	for (size_t i = cli.program_at + 1; cli.definition && i < argv->count; i++) {
		int at = find_value(&cli.definition->syntax, argv->items, i,
		                    cli.definition->syntax.directory);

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
	struct agent_invocation cli = agent_command_parse(argv, NULL);
	AUTO(freep) char *named = agent_command_directory(argv, from);
	char **words = argv->items;

	if (!cli.definition || *from != '/')
		return;
	const struct cli_syntax *s = &cli.definition->syntax;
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
