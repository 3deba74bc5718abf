#include "padi/sensors/resume/program_start.h"

#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/executable.h"
#include "padi/base/program_file.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/command_split.h"
#include "padi/sensors/launcher/process_chain.h"
#include "padi/sensors/launcher/secret_filter.h"
#include "padi/sensors/launcher/shell_text_parser.h"
#include "padi/sensors/resume/resume_rule.h"

enum { DEPTH_MAX = 64 };

struct process program_start_find_job(struct process root, struct process owner)
{
	AUTO(strv_free) struct strv root_argv = { 0 };
	struct process child = root;
	struct process_stat stat;
	pid_t pid = owner.pid;

	for (size_t depth = 0; pid != root.pid; depth++, pid = stat.parent) {
		if (depth == DEPTH_MAX || process_stat(pid, &stat) < 0)
			return (struct process){ 0 };
		child = (struct process){ .pid = pid, .start_ticks = stat.start_ticks };
	}
	process_read_strings(root.pid, "cmdline", PROCESS_STRINGS_MAX, &root_argv);
	return shell_text_is_interactive(&root_argv) || shell_text_code(&root_argv) ? child : root;
}

static void make_absolute(struct program_start *s)
{
	const char *word = s->words.items[0];
	AUTO(freep) char *file = executable_find(word, s->path, s->directory);

	if (file && !strchr(word, '/'))
		text_set(s->words.items, file);
}

/* Returns false unless the line is one command, with nothing for the shell to expand. */
static bool use_given(const struct start_evidence *e, struct program_start *s)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(e->given);
	const struct shell_command *c = text.commands;

	if (text.count != 1 || !text.is_sequence || c->program_at == c->words.count ||
	    !shell_command_is_literal(c, 0, c->words.count))
		return false;
	s->prefix = c->program_at ? shell_command_text(c, 0, c->program_at) : NULL;
	strv_add_all(&s->words, c->words.items + c->program_at);
	if (env_get(&c->variables, "PATH"))
		text_set(&s->path, env_get(&c->variables, "PATH"));
	if (!e->has_shell) /* a wake's shell may have an alias of that name, or another PATH */
		make_absolute(s);
	return true;
}

/* Whether the process has the arguments that the line gives. The shell may have expanded some. */
static bool has_arguments(const struct shell_command *c, size_t from, char *const *seen)
{
	for (size_t i = from; i < c->words.count; i++)
		if (shell_command_is_literal(c, i, i + 1)
		            ? !streq(c->words.items[i], seen[i - from])
		            : !!strpbrk(c->quoted.items[i], "<>"))
			return false;
	return true;
}

/* Whether the command is what the process runs. If it names a script, the process has that script's
 * interpreter in front. */
static bool matches_process(const struct shell_command *c, const struct program_start *s)
{
	const struct strv *seen = &s->words;
	size_t typed = c->words.count - c->program_at;
	const char *word = c->words.items[c->program_at];

	if (typed > seen->count)
		return false;
	size_t at = seen->count - typed;
	AUTO(freep) char *named = executable_find(word, s->path, s->directory);
	AUTO(freep) char *running = executable_find(seen->items[at], s->path, s->directory);
	AUTO(freep) char *script = executable_read_script(named);
	bool is_expanded = !shell_command_is_literal(c, c->program_at, c->program_at + 1);

	if (is_expanded ? !streq(basename(word), basename(seen->items[at]))
	                : !executable_is_same(named, running) || (at && !script))
		return false;
	return has_arguments(c, c->program_at + 1, seen->items + at + 1);
}

/* A title has replaced the arguments, so only the line has them. That is believed if it has the
 * program that the shell ran, and gives it nothing but a session. */
static bool use_retitled(const struct shell_command *c, const struct process_chain *chain,
                         struct program_start *s)
{
	struct strv typed = shell_text_tail(&c->words, c->program_at);
	struct strv arguments = shell_text_tail(&typed, 1);
	AUTO(freep) char *named = executable_find(*typed.items, s->path, s->directory);
	const char *ran = env_get(&chain->env, "_");

	if (!named || !shell_command_is_literal(c, c->program_at, c->words.count) ||
	    !resume_rule_is_only_session(&arguments) ||
	    !(executable_is_same(named, ran) || streq(basename(named), *s->words.items)))
		return false;
	strv_free(&s->words);
	s->words = strv_copy(&typed);
	return true;
}

/* Set s->prefix to give the line's variables the values that the process has. Returns false if one
 * is a secret, or cannot be read. */
static bool keep_variables(const struct shell_command *c, const struct strv *env,
                           struct program_start *s)
{
	AUTO(strv_free) struct strv words = { 0 }, set = { 0 };

	if (!c->variables.count)
		return true;
	strv_add(&words, "env");
	for (size_t i = 0; i < c->variables.count; i++) {
		AUTO(freep) char *name = env_name_dup(c->variables.items[i]);
		const char *value = env_get(env, name);

		if (!env->count || (value && secret_filter_matches(name, value)))
			return false;
		if (value)
			env_set(&set, name, value);
		else
			strv_add_all(&words, (char *[]){ "-u", name, NULL });
	}
	strv_add_all(&words, set.items);
	s->prefix = cmdline_quote(&words);
	return true;
}

static bool has_secret(const struct strv *words)
{
	AUTO(freep) char *line = cmdline_quote(words);

	for (size_t i = 0; i < words->count; i++)
		if (secret_filter_find_argument(words, i))
			return true;
	return agent_command_parse(words, NULL).has_secret ||
	       !secret_filter_remove(&line, &(struct strv){ 0 });
}

/* The last command of a line that has only `cd` before it. Else NULL. */
static const struct shell_command *find_command(const struct shell_text *text)
{
	for (size_t i = 0; text->is_sequence && i < text->count; i++) {
		const struct shell_command *c = &text->commands[i];

		if (i + 1 == text->count && c->program_at < c->words.count)
			return c;
		if (!streq(*c->words.items, "cd"))
			break;
	}
	return NULL;
}

/* Returns NULL, or why the command is not known. The caller frees that text. */
static char *use_process(const struct start_evidence *e, const struct process_chain *chain,
                         struct program_start *s)
{
	const char *line =
	        e->given ? e->given : reported_line_trusted(&e->typed, s->job, s->started_at);

	if (chain->restriction)
		return xasprintf(
		        "its %s was not a new shell's, and kolu did not see what changed it",
		        chain->restriction);
	if (!line || !*line || !chain->argv.count)
		return xstrdup("kolu did not see the command that started it");
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(line);
	const struct shell_command *c = find_command(&text);

	s->words = strv_copy(&chain->argv);
	if (!c)
		return xstrdup("it was not the only command on its line");
	/* Without the arguments, nothing shows that a hidden line was the same as the one before.
	 */
	bool is_guess = !e->given && e->typed.is_hidden;

	if (chain->is_retitled && (is_guess || !use_retitled(c, chain, s)))
		return xstrdup("it has written over its arguments");
	if (!chain->is_retitled && !matches_process(c, s))
		return xstrdup("what ran was not just the command that you typed");
	if (command_split_uses_fd(&s->words))
		return xstrdup("it was given a file descriptor, which a new shell would not have");
	if (!keep_variables(c, &chain->env, s) || has_secret(&s->words))
		return xstrdup("it was given a secret, which kolu does not store");
	make_absolute(s);
	return NULL;
}

/* The job may have changed its own directory since, and its shell too if it is in the background.
 */
static char *find_directory(const struct start_evidence *e, const struct process_chain *chain)
{
	const char *started_in = chain->restriction ? NULL : env_get(&chain->env, "PWD");
	char *found = NULL;

	if (!e->given && started_in && *started_in == '/')
		found = xstrdup(started_in);
	else if (e->has_shell && chain->parent)
		found = process_directory(e->root.pid);
	return found ? found : xstrdup(e->directory);
}

void program_start_detect(const struct start_evidence *e, struct process job,
                          struct program_start *s)
{
	AUTO(process_chain_free) struct process_chain chain = { 0 };

	process_chain_read(e->root, &(struct agent_process){ .outer = job, .inner = job }, &chain);
	const char *path = e->has_shell && !chain.restriction ? env_get(&chain.env, "PATH") : NULL;

	*s = (struct program_start){
		.job = job,
		.started_at = agent_process_start_time(e->has_shell ? job : e->root),
		.directory = find_directory(e, &chain),
		.path = xstrdup(path ? path : e->path),
	};
	if (e->given && use_given(e, s))
		return;
	s->refusal = use_process(e, &chain, s);
	if (s->refusal)
		strv_free(&s->words);
}

/* A file that root owns can only have been changed by an update, so it does not count unless we are
 * root. */
static bool has_changed(const char *file, int64_t since)
{
	struct stat both[2];

	if (lstat(file, &both[0]) < 0 || stat(file, &both[1]) < 0 || !S_ISREG(both[1].st_mode))
		return false;
	for (const struct stat *st = both; st < both + COUNT(both); st++)
		if ((st->st_uid || !geteuid()) && program_file_changed_after(st, since))
			return true;
	return false;
}

char *program_start_find_changed(const struct program_start *s)
{
	bool awaits_script = false;

	for (size_t i = 0; i < s->words.count; i++) {
		const char *word = s->words.items[i];
		const char *named = command_split_settings_file(&s->words, i);

		if (!named && awaits_script && *word != '-')
			named = word;
		awaits_script =
		        agent_command_is_interpreter(word) || (awaits_script && *word == '-');
		char *file = !named          ? executable_find(word, s->path, s->directory)
		             : *named == '/' ? xstrdup(named)
		                             : xasprintf("%s/%s", s->directory, named);

		if (file && has_changed(file, s->started_at))
			return file;
		free(file);
	}
	return NULL;
}

void start_evidence_free(struct start_evidence *e)
{
	free(e->given);
	free(e->directory);
	free(e->path);
	reported_line_free(&e->typed);
}
