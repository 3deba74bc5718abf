#include "padi/sensors/resume/resume_rule.h"

#include <ctype.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/executable.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/process_chain.h"
#include "padi/sensors/launcher/shell_text_parser.h"

enum { ID_MAX = 128 };

/* No short flag is among these: to node, `-r NAME` is code to load. */
static const char FLAGS_WITH_ID[] =
        "--resume --restore --continue --session --session-id --conversation --thread";
static const char FLAGS_ALONE[] = "--resume --restore --continue";

/* The words [at, at + count) of some arguments. */
struct session {
	size_t at, count;
};

/* It can be neither a flag nor a path. */
static bool is_id(const char *word)
{
	size_t len = 0;

	while (isalnum((uint8_t)word[len]) || (len && (word[len] == '-' || word[len] == '_')))
		len++;
	return len && len <= ID_MAX && !word[len];
}

/* How many words, from that index on, choose a session. */
static size_t session_length(const struct strv *arguments, size_t at)
{
	const char *word = arguments->items[at], *equals = strchr(word, '=');
	AUTO(freep) char *flag = xstrndup(word, strcspn(word, "="));
	bool has_id = at + 1 < arguments->count && is_id(arguments->items[at + 1]);

	if (equals)
		return word_in(flag, FLAGS_WITH_ID) && is_id(equals + 1);
	if (has_id && (word_in(word, FLAGS_WITH_ID) || (!at && streq(word, "resume"))))
		return 2;
	return word_in(word, FLAGS_ALONE);
}

/* The first one. If there is none, it is empty and at the end. */
static struct session find_session(const struct strv *arguments)
{
	struct session found = { 0 };

	while (found.at < arguments->count && !(found.count = session_length(arguments, found.at)))
		found.at++;
	return found;
}

bool resume_rule_is_only_session(const struct strv *arguments)
{
	return find_session(arguments).count == arguments->count;
}

static struct strv without(const struct strv *arguments, struct session session)
{
	struct strv rest = { 0 };

	for (size_t i = 0; i < arguments->count; i++)
		if (i < session.at || i >= session.at + session.count)
			strv_add(&rest, arguments->items[i]);
	return rest;
}

static bool names_a_program(const struct program_start *start, const struct strv *words)
{
	for (size_t i = 0; i < words->count; i++) {
		AUTO(freep)
		char *file = executable_find(words->items[i], start->path, start->directory);

		if (file)
			return true;
	}
	return false;
}

/* Whether putting the session there leaves the user's other words with the meaning that they had.
 * At the end it always does. Before them, it must not take one as its value; and if a program is
 * among them, the session could be an argument to its launcher. */
static bool is_safe_place(const struct program_start *start, const struct strv *given,
                          struct session old, const struct strv *asked, struct session next)
{
	struct strv after_old = shell_text_tail(given, old.at + old.count);
	struct strv after_next = shell_text_tail(asked, next.at + next.count);

	if (names_a_program(start, &after_old) || names_a_program(start, &after_next))
		return false;
	if (!after_next.count)
		return true;
	const char *word = asked->items[next.at];

	if (old.count && old.at == next.at && streq(given->items[old.at], word))
		return next.count == old.count;
	return (!next.at || (old.count && next.at == old.at)) && *word == '-' &&
	       (next.count == 2 || strchr(word, '='));
}

/* Returns NULL, or how the arguments that are asked for differ. The caller frees. */
static char *compare_arguments(const struct program_start *start, const struct strv *given,
                               const struct strv *asked)
{
	struct session old = find_session(given), next = find_session(asked);
	AUTO(strv_free) struct strv kept = without(given, old), wanted = without(asked, next);

	if (strv_same(given, asked) ||
	    (strv_same(&kept, &wanted) && is_safe_place(start, given, old, asked, next)))
		return NULL;
	for (size_t i = 0; i < wanted.count; i++)
		if (!strv_has(&kept, wanted.items[i]))
			return xasprintf("it adds '%s' to the arguments that you gave",
			                 wanted.items[i]);
	for (size_t i = 0; i < kept.count; i++)
		if (!strv_has(&wanted, kept.items[i]))
			return xasprintf("it leaves out your '%s', which may be a restriction",
			                 kept.items[i]);
	return xstrdup("it rearranges the arguments that you gave");
}

/* The index of the program or, after an interpreter and its flags, of the script. */
static size_t find_program(const struct strv *argv)
{
	size_t at = agent_command_is_interpreter(*argv->items);

	while (at && at < argv->count && *argv->items[at] == '-')
		at++;
	return at < argv->count ? at : 0;
}

const char *resume_rule_program_name(const struct strv *argv)
{
	return basename(argv->items[shell_text_code(argv) ? 0 : find_program(argv)]);
}

/* The caller frees. */
static char *file_of(const struct program_start *start, const char *word, bool is_script)
{
	if (!is_script)
		return executable_find(word, start->path, start->directory);
	return *word == '/' ? xstrdup(word) : xasprintf("%s/%s", start->directory, word);
}

/* Whether the user's word at that index is the program that argv names at program_at. A program
 * often reports its bare name, however it was started. */
static bool is_same_program(const struct program_start *start, size_t at, const struct strv *argv,
                            size_t program_at)
{
	const char *word = start->words.items[at], *program = argv->items[program_at];
	size_t flags = program_at ? program_at - 1 : 0; /* the interpreter's */
	bool is_script =
	        at > flags && agent_command_is_interpreter(start->words.items[at - flags - 1]);

	if (*word == '-' || (flags && !is_script))
		return false;
	for (size_t i = 1; i <= flags; i++)
		if (!streq(start->words.items[at - i], argv->items[program_at - i]))
			return false;
	AUTO(freep) char *given = file_of(start, word, is_script);
	AUTO(freep) char *asked = file_of(start, program, program_at);

	return streq(word, program) || executable_is_same(given, asked) ||
	       (given && !program_at && streq(basename(word), program));
}

/* Whether the user's words, up to the program, run code or a task. kolu cannot tell what that is,
 * nor whether it has changed. */
static bool runs_other_code(const struct strv *words, size_t program_at)
{
	for (size_t i = 0; i <= program_at; i++) {
		struct strv rest = shell_text_tail(words, i);
		const char *word = *rest.items;
		bool is_last = i == program_at;

		if (shell_text_code(&rest) || word_in(basename(word), "make just task rake") ||
		    (is_last && (agent_command_is_interpreter(word) ||
		                 word_in(basename(word), CMDLINE_SHELLS))) ||
		    (process_chain_is_runner(word) && (is_last || streq(rest.items[1], "run"))))
			return true;
	}
	return false;
}

/* The user's words up to the program, and then the arguments. */
static char *compose(const struct program_start *start, size_t program_at,
                     const struct strv *arguments)
{
	AUTO(strv_free) struct strv words = { 0 };

	for (size_t i = 0; i <= program_at; i++)
		strv_add(&words, start->words.items[i]);
	strv_add_all(&words, arguments->items);
	AUTO(freep) char *line = cmdline_quote(&words);

	return start->prefix ? xasprintf("%s %s", start->prefix, line) : xstrdup(line);
}

/* The program's name may also be an argument of its launcher, or of its own. So the first word
 * that passes is taken, and otherwise the last word with that name gives the refusal. */
static struct resume_verdict judge_words(const struct program_start *start, const struct strv *argv)
{
	size_t program_at = find_program(argv);
	struct strv asked = shell_text_tail(argv, program_at + 1);
	struct resume_verdict verdict = {
		.command = cmdline_quote(argv),
		.refusal = xstrdup(start->refusal ? start->refusal
		                                  : "it is not the program that you started"),
	};

	for (size_t at = 0; at < start->words.count && verdict.refusal; at++) {
		if (!is_same_program(start, at, argv, program_at))
			continue;
		struct strv given = shell_text_tail(&start->words, at + 1);

		if (runs_other_code(&start->words, at)) {
			text_set(&verdict.refusal, "you started a shell, an interpreter or a task, "
			                           "and kolu cannot tell what that would run");
			break;
		}
		free(verdict.command);
		free(verdict.refusal);
		verdict.command = compose(start, at, &asked);
		verdict.refusal = compare_arguments(start, &given, &asked);
		verdict.has_launcher = at > find_program(&start->words);
	}
	return verdict;
}

struct resume_verdict resume_rule_judge(const struct program_start *start, const struct strv *argv,
                                        const char *directory)
{
	struct resume_verdict verdict = judge_words(start, argv);

	if (directory && !verdict.refusal)
		verdict.refusal = xstrdup("it asks for another directory than you started it in");
	/* A launcher must start where it did, as its sandbox may allow writes there. */
	if (directory && !verdict.has_launcher) {
		AUTO(freep) char *there = verdict.command;
		AUTO(freep) char *quoted = cmdline_quote_words(WORDS(directory));

		verdict.command = xasprintf("cd %s && %s", quoted, there);
	}
	return verdict;
}
