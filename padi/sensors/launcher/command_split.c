#include "padi/sensors/launcher/command_split.h"

#include <ctype.h>
#include <sys/stat.h>

#include "padi/base/executable.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/shell_text_parser.h"

/* The caller frees. */
static char *path_of(const struct command_split *s, const char *word)
{
	return *word == '/' ? xstrdup(word) : xasprintf("%s/%s", s->directory, word);
}

/* The program that a word names, or the script of the interpreter before it. The caller frees. */
static char *file_of(const struct command_split *s, size_t at)
{
	const char *word = s->words->items[at];
	char *program = executable_find(word, s->path, s->directory);

	if (program || !at || !agent_command_is_interpreter(s->words->items[at - 1]))
		return program;
	return path_of(s, word);
}

/* Whether the words from that index on appear, consecutively, among the agent's arguments. */
static bool agent_received(const struct command_split *s, size_t from)
{
	struct strv given = shell_text_tail(s->words, from);
	const struct strv *seen = &s->proc->argv;

	for (size_t at = 1; at + given.count <= seen->count; at++)
		if (strv_same(&given, &(struct strv){ seen->items + at, given.count }))
			return true;
	return !given.count;
}

static bool names_agent(const struct command_split *s, size_t at, struct agent_invocation *cli)
{
	struct strv rest = shell_text_tail(s->words, at);
	AUTO(freep) char *path = path_of(s, *rest.items);
	struct stat st;

	*cli = agent_command_parse(&rest, NULL);
	return cli->definition == s->proc->cli.definition &&
	       !(strchr(*rest.items, '/') && stat(path, &st) == 0 && S_ISDIR(st.st_mode));
}

/* The index of the word that starts the agent, or -1. The agent's name may also appear as the value
 * of a flag. The agent's real arguments show which word it is, but a confined agent can forge them.
 * So a word before the last candidate is chosen only if all that follows it is known flags of the
 * agent. */
static int find_agent(const struct command_split *s)
{
	struct agent_invocation cli;
	int last = -1;

	for (size_t i = 0; i < s->words->count; i++)
		if (names_agent(s, i, &cli)) {
			if (!i)
				return 0;
			last = (int)(i += cli.program_at);
		}
	for (int i = 1; i <= last; i++) {
		if (!names_agent(s, (size_t)i, &cli))
			continue;
		size_t program = (size_t)i + cli.program_at;
		bool is_last = program == (size_t)last;

		if (agent_received(s, program + 1))
			return is_last || !cli.has_unknown_word ? i : -1;
		if (is_last && s->proc->argv.count == 1) /* a title has replaced its argv */
			return i;
	}
	return -1;
}

/* Whether a script passes its arguments on to a command, which must mention name if that is set. */
static bool forwards_arguments(const char *script, const char *name)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(script);

	if (strstr(script, "argv") || strstr(script, "ARGV"))
		return !name || strcasestr(script, name);
	for (size_t i = 0; i < text.count; i++) {
		const struct shell_command *c = &text.commands[i];
		AUTO(freep) char *line = shell_command_text(c, 0, c->words.count);

		if ((strstr(line, "$@") || strstr(line, "${@") || strstr(line, "$*")) &&
		    (!name || strcasestr(line, name)))
			return true;
	}
	return false;
}

/* Whether the word names a script for which forwards_arguments gives that answer. */
static bool is_script_that(const struct command_split *s, size_t at, bool forwards,
                           const char *name)
{
	AUTO(freep) char *file = file_of(s, at);
	AUTO(freep) char *script = executable_read_script(file);

	return script && forwards_arguments(script, name) == forwards;
}

/* The index of a script that names the agent itself and passes its arguments on, or -1. */
static int find_wrapper(const struct command_split *s)
{
	for (size_t i = s->words->count; i-- > 0;)
		if (is_script_that(s, i, true, s->proc->cli.definition->program))
			return agent_received(s, i + 1) ? (int)i : -1;
	return -1;
}

const char *command_split_settings_file(const struct strv *words, size_t at)
{
	const char *word = words->items[at], *equals = strchr(word, '=');
	AUTO(freep) char *flag = xstrndup(word, strcspn(word, "="));

	if (!word_in(flag, "--profile --include --config --settings --policy --rules --env-file"))
		return NULL;
	return equals ? equals + 1 : words->items[at + 1];
}

/* Whether the file is the agent itself, and not something that confines it. */
static bool is_agents_file(const struct command_split *s, const char *file)
{
	const char *running = s->proc->argv.items[agent_command_program_at(&s->proc->argv)];
	AUTO(freep) char *agent = executable_find(running, s->path, s->directory);

	agent = agent ? agent : path_of(s, running);
	return !s->chain->is_agent_wrapper && executable_is_same(file, agent);
}

/* List the launcher's files that the sandboxed agent might be able to modify. The system's programs
 * and the agent itself are left out, because updates change them. */
static void list_files(const struct command_split *s, size_t count, struct launcher *l)
{
	for (size_t i = 0; i < count && s->words->items[i]; i++) {
		const char *word = s->words->items[i];
		const char *settings = command_split_settings_file(s->words, i);
		AUTO(freep) char *file = settings ? path_of(s, settings) : file_of(s, i);
		AUTO(freep) char *script = executable_read_script(file);
		bool is_operand = i && agent_command_is_interpreter(s->words->items[i - 1]);
		struct stat st;

		if (!file || stat(file, &st) < 0 || !S_ISREG(st.st_mode) ||
		    !(settings || script || is_operand || st.st_uid) || is_agents_file(s, file))
			continue;
		strv_add(&l->files, file);
		/* With another PATH, the name might find the agent in place of its wrapper. */
		if (i && !settings && !strchr(word, '/') && s->path && s->may_lose_path)
			env_set(&l->variables, "PATH", s->path);
	}
}

int command_split(const struct command_split *s, struct strv *argv, struct launcher *l)
{
	/* To a task runner, the agent's name is the name of a task. */
	bool runs_task = word_in(basename(s->words->items[0]), "make just task rake") ||
	                 (process_chain_is_runner(s->words->items[0]) && s->words->count > 1 &&
	                  streq(s->words->items[1], "run"));
	AUTO(strv_free) struct strv own = { 0 };
	int count = runs_task ? -1 : find_agent(s);
	bool omits_program = count < 0;

	for (int i = 0; i < MIN(count, 2); i++)
		if ((!i || agent_command_is_interpreter(s->words->items[0])) &&
		    !process_chain_is_runner(s->words->items[i]) &&
		    is_script_that(s, (size_t)i, false, NULL))
			return -1;
	if (omits_program && !(count = find_wrapper(s) + 1))
		return -1;
	if (omits_program)
		strv_add(&own, s->proc->cli.definition->program);
	strv_add_all(&own, s->words->items + count);
	struct agent_invocation cli = agent_command_parse(&own, NULL);

	/* A confined agent could claim the wrapper's own arguments, so that a resume drops them. */
	if (!cli.definition ||
	    (omits_program && cli.has_unknown_word && s->chain->is_agent_confined))
		return -1;
	size_t program_at = (size_t)count + cli.program_at - omits_program;
	AUTO(freep) char *program = file_of(s, program_at);

	if (s->chain->is_agent_confined)
		list_files(s, program_at + 1, l);
	/* A program that is not found may exist only inside the sandbox, so do not seek it. */
	l->may_search_path = !omits_program && (program || !s->chain->is_agent_confined);
	l->allows_chdir = count && !omits_program &&
	                  (!s->chain->is_agent_confined || is_agents_file(s, program));
	l->omits_program = omits_program;
	strv_add_all(argv, own.items);
	return count;
}

bool command_split_uses_fd(const struct strv *words)
{
	for (size_t i = 0; i < words->count && words->items[i]; i++) {
		const char *word = words->items[i], *equals = strchr(word, '=');
		const char *value = equals ? equals + 1 : words->items[i + 1];
		AUTO(freep) char *flag = xstrndup(word, strcspn(word, "="));
		size_t len = strlen(flag);
		bool takes_one = word_in(flag, "--args --file --bind-data --ro-bind-data --seccomp "
		                               "--userns --userns2 --pidns") ||
		                 (*flag == '-' && len > 3 && streq(flag + len - 2, "fd"));

		if ((takes_one && value && isdigit((uint8_t)*value)) || strstr(word, "/dev/fd/") ||
		    strstr(word, "/proc/self/fd/"))
			return true;
	}
	return false;
}
