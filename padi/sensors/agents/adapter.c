#include "padi/sensors/agents/adapter.h"

#include "padi/base/text.h"

static const struct adapter *const ADAPTERS[] = { &adapter_claude, &adapter_codex, &adapter_gemini,
	                                          &adapter_opencode };

const struct adapter *adapter_of_kind(const char *kind)
{
	for (size_t i = 0; i < COUNT(ADAPTERS); i++)
		if (streq(ADAPTERS[i]->kind, kind))
			return ADAPTERS[i];
	return NULL;
}

/* Without its folder, version and what packagers add: "/a/.claude-wrapped" gives "claude". */
static void plain_name(const char *path, char out[static NAME_SIZE])
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	name += *name == '.';
	line_set(out, NAME_SIZE, bytes_of(name));
	for (char *at = out; *(at += strcspn(at, ".-@")); at++) {
		if (*at == '@' || word_in(at, ".exe .js .mjs .cjs .sh -wrapped -unwrapped")) {
			*at = 0;
			return;
		}
	}
}

/* Whether it makes an interpreter take code from the command line, alone or among other letters,
 * as in `sh -ec`. Such code is no agent, whatever it ends in. */
static bool brings_code(const char *flag, bool by_c_alone)
{
	if (*flag == '-' && flag[1] != '-')
		return strpbrk(flag, by_c_alone ? "c" : "cemp");
	return starts_with(flag, "--eval") || starts_with(flag, "--print") ||
	       starts_with(flag, "--call");
}

/* The index of the word that names what is really run. */
static size_t find_program(const struct strv *argv)
{
	char name[NAME_SIZE];

	plain_name(argv->items[0], name);
	bool is_shell = word_in(name, "sh bash dash zsh"), is_runner = word_in(name, "npx bunx");
	if (!is_shell && !is_runner && !starts_with(name, "python") &&
	    !word_in(name, "node nodejs bun deno"))
		return 0;
	for (size_t i = 1; i < argv->count; i++) {
		const char *word = argv->items[i];

		if (word_in(word, is_runner ? "-p --package" : "-r --require --import"))
			i++;
		else if (brings_code(word, is_shell || is_runner))
			break;
		else if (*word != '-' && !streq(word, "run"))
			return i;
	}
	return 0;
}

/* As Claude Code's installer has it: claude/versions/2.1.0 is the program itself. */
static bool is_version_of(const struct adapter *a, const char *word)
{
	AUTO(freep) char *folder = xasprintf("/%s/versions/", a->program);
	const char *found = strstr(word, folder), *version = found ? found + strlen(folder) : "";

	return *version && !version[strspn(version, "0123456789.")];
}

static bool is_program_of(const struct adapter *a, const char *word, bool interpreted)
{
	const char *package = interpreted ? strstr(word, a->package) : NULL;
	char name[NAME_SIZE];

	plain_name(word, name);
	if (streq(name, a->program) || is_version_of(a, word))
		return true;
	/* Other packages' names begin with the agents'. */
	if (!package || !strchr("/@", package[strlen(a->package)]))
		return false;
	return package == word || (package[-1] == '/' && word_in(name, "cli index"));
}

static bool is_flag(const char *word)
{
	return word[0] == '-' && word[1];
}

/* How many of the words that follow a flag are its values. */
static size_t count_values(const struct syntax *s, const char *flag, char *const *following)
{
	size_t count = 0;

	if (word_in(flag, s->switches))
		return 0;
	if (word_in(flag, s->valued))
		return *following != NULL;
	while (following[count] && !is_flag(following[count]) &&
	       (!count || word_in(flag, s->listed)))
		count++;
	return count;
}

/* Returns how many words it took. */
static size_t read_flag(char *const *words, struct invocation *call, struct strv *kept)
{
	const struct syntax *s = &call->adapter->syntax;
	const char *equals = strchr(*words, '=');
	AUTO(freep) char *flag = xstrndup(*words, strcspn(*words, "="));
	size_t values = equals ? 0 : count_values(s, flag, words + 1);
	/* The word after a flag that we do not know may as well be a prompt. */
	bool understood = !values || word_in(flag, s->valued) || word_in(flag, s->optional) ||
	                  word_in(flag, s->listed);

	if (word_in(flag, s->naming) && (equals || values))
		LINE_SET(call->conversation, equals ? equals + 1 : words[1]);
	for (size_t i = 0; kept && understood && !word_in(flag, s->dropped) && i <= values; i++)
		strv_add(kept, words[i]);
	call->resumes |= word_in(flag, s->naming);
	call->one_shot |= word_in(flag, s->one_shots);
	if (word_in(flag, s->chores) || word_in(flag, "-h --help -v -V --version"))
		call->adapter = NULL;
	return 1 + values;
}

static void read_arguments(char *const *words, struct invocation *call, struct strv *kept)
{
	const struct syntax *s = &call->adapter->syntax;
	const char *subcommand = NULL;

	while (call->adapter && *words && !streq(*words, "--")) {
		if (is_flag(*words)) {
			words += read_flag(words, call, kept);
			continue;
		}
		if (!subcommand) {
			call->one_shot |= word_in(*words, s->one_shots);
			if (word_in(*words, s->chores))
				call->adapter = NULL;
		} else if (word_in(subcommand, s->naming) && !*call->conversation) {
			LINE_SET(call->conversation, *words);
		}
		subcommand = subcommand ? subcommand : *words;
		words++;
	}
}

struct invocation adapter_recognise(const struct strv *argv, struct strv *kept)
{
	struct invocation call = { 0 };

	if (!argv->count)
		return call;
	call.program_at = find_program(argv);
	for (size_t i = 0; i < COUNT(ADAPTERS) && !call.adapter; i++)
		if (is_program_of(ADAPTERS[i], argv->items[call.program_at], call.program_at))
			call.adapter = ADAPTERS[i];
	if (call.adapter)
		read_arguments(argv->items + call.program_at + 1, &call, kept);
	return call;
}
