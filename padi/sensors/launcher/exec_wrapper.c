#include "padi/sensors/launcher/exec_wrapper.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/executable.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/shell_text_parser.h"

struct wrapper_search {
	const struct process_chain *chain;
	const struct agent_process *proc;
	struct strv pending;   /* shell texts to read; `sh -c` code is added when found */
	struct strv arguments; /* that those texts pass to the leader */
	char *program;         /* the first word of the last command that was read */
	bool shows_env;        /* a text runs `env`, so what that did is known */
	struct exec_wrapper *out;
};

/* The leader's program or, if that is an interpreter, its script. */
static const char *leader_word(const struct wrapper_search *s)
{
	return s->chain->argv.items[agent_command_program_at(&s->chain->argv)];
}

static bool starts_leader(const struct wrapper_search *s, const struct strv *words, size_t at)
{
	struct strv rest = shell_text_tail(words, at);

	if (s->chain->leader_is_agent)
		return agent_command_parse(&rest, NULL).definition == s->proc->cli.definition;
	return streq(basename(rest.items[agent_command_program_at(&rest)]),
	             basename(leader_word(s)));
}

static void note_variable(struct wrapper_search *s, const char *word)
{
	AUTO(freep) char *name = xstrndup(word, shell_text_name_length(word));
	bool is_exported = !strchr(word, '=') || env_get(&s->chain->env, name);

	if (*name && is_exported)
		strv_add_once(&s->out->variables, name);
}

static void note_variables(struct wrapper_search *s, const struct shell_command *c)
{
	const char *program = c->words.items[c->program_at];

	for (size_t i = 0; i < c->variables.count; i++)
		note_variable(s, c->variables.items[i]);
	for (size_t i = 0; i < c->program_at; i++)
		s->shows_env |= streq(basename(c->words.items[i]), "env");
	if (program && word_in(program, "export unset"))
		for (size_t i = c->program_at + 1; i < c->words.count; i++)
			note_variable(s, c->words.items[i]);
}

/* Returns whether a command in the line or script starts the leader directly. */
static bool scan_text(struct wrapper_search *s, const char *source)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(source);
	const char *prefix = NULL, *limit = NULL;
	bool is_direct = false;

	for (size_t i = 0; i < text.count; i++) {
		const struct shell_command *c = &text.commands[i];
		struct strv rest = shell_text_tail(&c->words, c->program_at);

		note_variables(s, c);
		if (!rest.count || word_in(*rest.items, "cd pushd exit"))
			continue;
		text_set(&s->program, *rest.items);
		if (shell_text_code(&rest))
			strv_add(&s->pending, shell_text_code(&rest));
		if (word_in(*rest.items, "ulimit umask") && !is_direct)
			limit = *rest.items;
		size_t at = 0;

		while (at < rest.count && !starts_leader(s, &rest, at))
			at++;
		if (at == rest.count)
			continue;
		if (at && !process_chain_is_runner(*rest.items) &&
		    !starts_with(*rest.items, "__kolu")) {
			prefix = *rest.items;
		} else {
			is_direct = true;
			strv_add_all(&s->arguments, rest.items + at + 1);
		}
	}
	if (!s->out->launcher)
		s->out->launcher = xstrdup(limit ? limit : is_direct ? NULL : prefix);
	return is_direct;
}

static bool is_leaders_file(const struct wrapper_search *s, const char *file, const char *directory)
{
	AUTO(freep) char *running = xasprintf("/proc/%d/exe", s->chain->leader.pid);
	AUTO(freep)
	char *named = executable_find(leader_word(s), env_get(&s->chain->env, "PATH"), directory);

	/* A shim may pass its own name as argv[0], so a bare name there proves nothing. */
	return executable_is_same(file, running) ||
	       ((strchr(leader_word(s), '/') || s->chain->is_retitled) &&
	        executable_is_same(file, named));
}

/* The file that the shell ran, if it has since been replaced by the leader; else NULL. The caller
 * frees. Shells put that file in `_`. But fish does not, and a zsh script overwrites it, so the
 * fallback is the command's first word, if that is a script. */
static char *find_replaced(const struct wrapper_search *s, const char *directory)
{
	const char *named = env_get(&s->chain->env, "_"), *path = env_get(&s->chain->env, "PATH");
	AUTO(strv_free) struct strv parent_env = { 0 };

	process_read_strings(s->chain->parent, "environ", PROCESS_STRINGS_MAX, &parent_env);
	if (named && !streq_ptr(named, env_get(&parent_env, "_")) &&
	    !process_chain_is_runner(named) && !word_in(basename(named), CMDLINE_SHELLS)) {
		AUTO(freep) char *file = executable_find(named, path, directory);

		if (!is_leaders_file(s, file, directory))
			return xstrdup(file ? file : named);
	}
	if (!s->program || process_chain_is_runner(s->program))
		return NULL;
	AUTO(freep) char *file = executable_find(s->program, path, directory);
	AUTO(freep) char *script = executable_read_script(file);
	const char *name = s->chain->leader_is_agent ? s->proc->cli.definition->program
	                                             : basename(leader_word(s));

	/* No alias applies to a terminal's root process, so there the file need not be a script. */
	bool is_certain = !s->chain->parent && file && !word_in(basename(file), CMDLINE_SHELLS) &&
	                  !agent_command_is_interpreter(file);
	bool is_candidate = is_certain || (script && strstr(script, name));

	return is_candidate && !is_leaders_file(s, file, directory) ? xstrdup(file) : NULL;
}

/* How many of the agent's first arguments the shim's script has added. If they were passed to the
 * shim again they would appear twice, which Codex refuses. */
static size_t count_added(const struct wrapper_search *s, const char *script)
{
	const struct strv *argv = &s->proc->argv;
	size_t first = agent_command_program_at(argv) + 1, at = first;

	while (at < argv->count && strstr(script, argv->items[at]) &&
	       !strv_has(&s->arguments, argv->items[at]))
		at++;
	return at - first;
}

static void scan_replaced(struct wrapper_search *s, char *file, bool was_direct)
{
	AUTO(freep) char *script = executable_read_script(file);

	if (s->chain->leader_is_agent &&
	    starts_leader(s, &(struct strv){ (char *[]){ file, NULL }, 1 }, 0)) {
		s->out->shim = xstrdup(file);
		s->out->shim_arguments = script && was_direct ? count_added(s, script) : 0;
	} else if (script ? !scan_text(s, script)
	                  : !streq(basename(file), "env") || !s->shows_env) {
		text_set(&s->out->launcher, basename(file));
	}
}

static bool shows_flags(const struct wrapper_search *s)
{
	AUTO(strv_free) struct strv argv = { 0 }, kept = { 0 };

	strv_add(&argv, s->proc->cli.definition->program);
	strv_add_all(&argv, s->arguments.items);
	agent_command_parse(&argv, &kept);
	return kept.count;
}

void exec_wrapper_find(const struct process_chain *chain, const struct agent_process *proc,
                       const struct strv *lines, const char *directory, struct exec_wrapper *out)
{
	struct wrapper_search s = {
		.chain = chain, .proc = proc, .pending = strv_copy(lines), .out = out
	};
	bool is_direct = false;

	strv_add_all(&s.pending, chain->code.items);
	for (size_t i = 0; i < s.pending.count; i++)
		is_direct |= scan_text(&s, s.pending.items[i]);
	out->shows_flags = shows_flags(&s);
	AUTO(freep) char *replaced = find_replaced(&s, directory);

	if (replaced && !out->launcher)
		scan_replaced(&s, replaced, is_direct);
	strv_free(&s.pending);
	strv_free(&s.arguments);
	free(s.program);
}

void exec_wrapper_free(struct exec_wrapper *wrapper)
{
	free(wrapper->launcher);
	free(wrapper->shim);
	strv_free(&wrapper->variables);
}
