#include "padi/sensors/agents/adapter.h"

#include "padi/base/text.h"

#define ADAPTER_ADDRESS(program, ...) &adapter_##program,
static const struct adapter *const ADAPTERS[] = { AGENTS(ADAPTER_ADDRESS) };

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

bool adapter_is_interpreter(const char *word)
{
	char name[NAME_SIZE];

	plain_name(word, name);
	return starts_with(name, "python") ||
	       word_in(name, "sh bash dash zsh fish node nodejs bun deno perl ruby");
}

size_t adapter_find_program(const struct strv *argv)
{
	char name[NAME_SIZE];

	plain_name(argv->items[0], name);
	bool is_shell = word_in(name, "sh bash dash zsh fish"),
	     is_runner = word_in(name, "npx bunx");
	if (!is_runner && !adapter_is_interpreter(argv->items[0]))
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

static bool has_part(const char *word, const char *parts)
{
	for (size_t len; *parts; parts += len + (parts[len] != 0)) {
		len = strcspn(parts, " ");
		AUTO(freep) char *part = xstrndup(parts, len);

		if (strcasestr(word, part))
			return true;
	}
	return false;
}

bool adapter_is_permission(const char *word)
{
	return has_part(word, "danger yolo bypass --allowed") ||
	       word_in(word,
	               "-y --auto --full-auto --approve-for-me auto auto_edit acceptEdits never");
}

/* Single letters that are run together, as in -sy, say nothing of what they do. */
static bool may_restrict(const char *flag)
{
	return flag[1] != '-' ||
	       has_part(flag, "sandbox permi tool allow deny polic approv restrict "
	                      "limit max budget only block exclu trust safe disable "
	                      "no- read network mode setting config");
}

static bool takes_value(const struct syntax *s, const char *flag)
{
	return word_in(flag, s->valued) || word_in(flag, s->optional) || word_in(flag, s->listed);
}

/* How many of the words that follow a flag are its values. */
static size_t count_values(const struct syntax *s, const char *flag, char *const *following)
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

struct arguments {
	struct invocation call;
	struct strv kept, with_unknown; /* the second has the unknown flags and their words too */
	const char *dropped_unknown;    /* the first such flag */
	bool has_permission;
};

/* Returns how many words it took. */
static size_t read_flag(char *const *words, struct arguments *a)
{
	struct invocation *call = &a->call;
	const struct syntax *s = &call->adapter->syntax;
	const char *attached = strchr(*words, '=');
	AUTO(freep) char *flag = xstrndup(*words, strcspn(*words, "="));

	attached = attached ? attached + 1 : NULL;
	if (flag[1] != '-' && strlen(flag) > 2 && takes_value(s, (char[]){ '-', flag[1], 0 })) {
		attached = *words + 2; /* as in -sread-only */
		flag[2] = 0;
	}
	size_t values = attached ? 0 : count_values(s, flag, words + 1);
	bool is_known = takes_value(s, flag) || word_in(flag, s->switches);
	/* The word after a flag that we do not know may as well be a prompt. */
	bool understood = is_known || !values;

	call->has_unknown_word |= !is_known;
	if (!understood && may_restrict(flag))
		LINE_SET(call->unsafe_flag, flag);
	if (!understood && !a->dropped_unknown)
		a->dropped_unknown = *words;
	if (word_in(flag, s->naming) && (attached || values))
		LINE_SET(call->conversation, attached ? attached : words[1]);
	for (size_t i = 0; !word_in(flag, s->dropped) && i <= values; i++) {
		strv_add(&a->with_unknown, words[i]);
		if (understood)
			strv_add(&a->kept, words[i]);
		a->has_permission |= understood && adapter_is_permission(words[i]);
	}
	call->resumes |= word_in(flag, s->naming);
	call->one_shot |= word_in(flag, s->one_shots);
	if (word_in(flag, s->chores) || word_in(flag, "-h --help -v -V --version"))
		call->adapter = NULL;
	return 1 + values;
}

static void read_arguments(char *const *words, struct arguments *a)
{
	struct invocation *call = &a->call;
	const struct syntax *s = &call->adapter->syntax;
	const char *subcommand = NULL;

	while (call->adapter && *words && !streq(*words, "--")) {
		if (is_flag(*words)) {
			words += read_flag(words, a);
			continue;
		}
		if (subcommand && word_in(subcommand, s->naming) && !*call->conversation)
			LINE_SET(call->conversation, *words);
		else
			call->has_unknown_word |=
			        !word_in(*words, s->naming) && !strchr(*words, ' ');
		if (!subcommand) {
			call->one_shot |= word_in(*words, s->one_shots);
			if (word_in(*words, s->chores))
				call->adapter = NULL;
		}
		subcommand = subcommand ? subcommand : *words;
		words++;
	}
	call->has_unknown_word |= *words != NULL;
	if (a->dropped_unknown && a->has_permission && !*call->unsafe_flag)
		LINE_SET(call->unsafe_flag, a->dropped_unknown);
}

struct invocation adapter_recognise(const struct strv *argv, struct strv *kept)
{
	struct arguments a = { 0 };

	if (!argv->count)
		return a.call;
	a.call.program_at = adapter_find_program(argv);
	for (size_t i = 0; i < COUNT(ADAPTERS) && !a.call.adapter; i++)
		if (is_program_of(ADAPTERS[i], argv->items[a.call.program_at], a.call.program_at))
			a.call.adapter = ADAPTERS[i];
	if (a.call.adapter)
		read_arguments(argv->items + a.call.program_at + 1, &a);
	if (kept)
		strv_add_all(kept, *a.call.unsafe_flag ? a.with_unknown.items : a.kept.items);
	strv_free(&a.kept);
	strv_free(&a.with_unknown);
	return a.call;
}
