#include "padi/sensors/launcher/launch_detect.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/base/executable.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/command_split.h"
#include "padi/sensors/launcher/exec_wrapper.h"
#include "padi/sensors/launcher/manual_resume_hint.h"
#include "padi/sensors/launcher/secret_filter.h"
#include "padi/sensors/launcher/shell_text_parser.h"

/* A terminal inherits these, and each lets a program reach something outside it. */
static const char ACCESS_VARIABLES[] =
        "SSH_AUTH_SOCK DISPLAY WAYLAND_DISPLAY XAUTHORITY KAVAL_SOCKET "
        "PADI_SOCKET DBUS_SESSION_BUS_ADDRESS XDG_RUNTIME_DIR";

struct detection {
	struct launch_input *input;
	const struct agent_process *proc;
	char *requested; /* the line that kolu ran, if that is still running */
	struct process_chain chain;
	struct launch *out;
};

/* Have a relaunch give a variable the value that the leader has. A secret is not stored. It is
 * unset instead, since a new shell's own value for it may allow more. */
static void keep_variable(struct detection *d, const char *name)
{
	const char *value = env_get(&d->chain.env, name);
	struct strv *kept = &d->out->launcher.variables;

	if (value && !secret_filter_matches(name, value))
		env_set(kept, name, value);
	else
		strv_add_once(kept, name);
}

/* Whether a secret or a socket was emptied on purpose, as in `GH_TOKEN= claude`. */
static bool is_emptied(const char *variable, const char *name)
{
	return streq(variable + strlen(name), "=") &&
	       (secret_filter_matches_name(name) || word_in(name, ACCESS_VARIABLES));
}

static bool expands(const char *script, const char *name)
{
	for (const char *at = script; (at = strchr(at, '$'));) {
		at += at[1] == '{' ? 2 : 1;
		if (shell_text_name_length(at) == strlen(name) && starts_with(at, name))
			return true;
	}
	return false;
}

/* Keep the variables that a script expands, because it may configure its sandbox by them. */
static void keep_script_variables(struct detection *d, const char *file)
{
	AUTO(freep) char *script = executable_read_script(file);

	for (size_t i = 0; script && i < d->chain.env.count; i++) {
		const char *variable = d->chain.env.items[i];
		AUTO(freep) char *name = env_name_dup(variable);
		const char *value = env_get(&d->chain.env, name);

		if (*name && value && expands(script, name) &&
		    !secret_filter_matches(name, value) && !word_in(name, ACCESS_VARIABLES) &&
		    !word_in(name, "HOME PATH PWD TERM USER _"))
			keep_variable(d, name);
	}
}

/* Keep the variables that matter even if no command line shows them. The leader must be trusted. */
static void keep_known_variables(struct detection *d)
{
	AUTO(strv_free) struct strv root_env = { 0 };

	process_read_strings(d->input->root.pid, "environ", PROCESS_STRINGS_MAX, &root_env);
	for (size_t i = 0; i < d->chain.env.count; i++) {
		const char *variable = d->chain.env.items[i];
		AUTO(freep) char *name = env_name_dup(variable);

		if (definitions_have_restriction(name) || is_emptied(variable, name) ||
		    (d->out->launcher.directory &&
		     word_in(name, d->proc->cli.definition->settings)) ||
		    (streq(name, "HOME") && root_env.count && !strv_has(&root_env, variable)))
			keep_variable(d, name);
	}
	for (size_t i = 0; d->chain.env.count && i < root_env.count; i++) {
		AUTO(freep) char *name = env_name_dup(root_env.items[i]);

		if ((word_in(name, ACCESS_VARIABLES) ||
		     strv_has(&d->input->request.variables, name)) &&
		    !env_get(&d->chain.env, name))
			keep_variable(d, name);
	}
	for (size_t i = 0; i < d->out->launcher.files.count; i++)
		keep_script_variables(d, d->out->launcher.files.items[i]);
}

/* An agent given another server's URL but not its key would send the user's own login there. */
static bool has_url_without_key(const struct detection *d, const struct strv *names)
{
	bool has_url = false, has_secret = false;

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i], *value = env_get(&d->chain.env, name);

		has_url |= value && strstr(name, "URL");
		has_secret |= value && secret_filter_matches(name, value);
	}
	return has_url && has_secret;
}

/* Make a program's name absolute, so that a new shell's PATH and directory do not change it. */
static void make_absolute(char **word, const char *path, const char *directory)
{
	bool skips_dot = starts_with(*word, "./") && strchr(*word + 2, '/');
	AUTO(freep) char *file = executable_find(*word + (skips_dot ? 2 : 0), path, directory);

	if (file)
		text_set(word, file);
}

/* The request's one real command; NULL unless all its other commands are `cd` or `exit`. */
static struct shell_command *find_requested(const struct shell_text *text, bool *changes_directory)
{
	struct shell_command *found = NULL;

	for (size_t i = 0; text->is_sequence && i < text->count; i++) {
		struct shell_command *c = &text->commands[i];

		if (!found && streq(*c->words.items, "cd"))
			*changes_directory = true;
		else if (!found && c->program_at < c->words.count)
			found = c;
		else if (!streq(*c->words.items, "exit"))
			return NULL;
	}
	return found;
}

/* Derive the launch from the command that kolu ran. Returns false if that cannot be done. The
 * launcher's words are kept unexpanded, so that a new shell expands them as the first one did. */
static bool use_request(struct detection *d)
{
	const struct launch_request *request = &d->input->request;
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(request->line);
	bool changes_directory = false;
	struct shell_command *c = find_requested(&text, &changes_directory);
	bool shell_waits = request->has_shell && d->chain.parent;

	if (!c || d->chain.has_nested_shell || (changes_directory && !shell_waits) ||
	    !shell_command_is_literal(c, 0, c->program_at))
		return false;
	struct strv words = shell_text_tail(&c->words, c->program_at);
	AUTO(freep)
	char *directory =
	        shell_waits ? process_directory(d->input->root.pid) : xstrdup(request->directory);
	const char *path = env_get(&c->variables, "PATH");

	if (!path && request->has_shell && !d->chain.restriction)
		path = env_get(&d->chain.env, "PATH"); /* as the start-up files set it */
	struct command_split w = { &words,  directory, path ? path : request->path,
		                   d->proc, &d->chain, !request->has_shell };
	struct launcher *l = &d->out->launcher;
	int count = directory ? command_split(&w, &d->out->argv, l) : -1;
	size_t agent_at = c->program_at + (size_t)count;

	if (count < 0 || !shell_command_is_literal(c, agent_at, c->words.count)) {
		launch_free(d->out);
		return false;
	}
	l->uses_aliases = request->has_shell && !c->bypasses_aliases;
	if (!count && (!request->has_shell || strchr(*words.items, '/')))
		make_absolute(d->out->argv.items, w.path, directory);
	if (count && !request->has_shell) {
		make_absolute(words.items, w.path, directory);
		free(c->quoted.items[c->program_at]);
		c->quoted.items[c->program_at] = cmdline_quote(&(struct strv){ words.items, 1 });
	}
	l->command = count ? shell_command_text(c, c->program_at, agent_at) : NULL;
	l->directory = count || d->chain.is_agent_confined ? xstrdup(directory) : NULL;
	strv_add_all(&l->variables, c->variables.items);
	/* A new shell sets these again, but `kolu run` took them from its caller. */
	if (!request->has_shell && !d->chain.restriction)
		keep_known_variables(d);
	return d->out->is_requested = true;
}

/* A script may have changed its directory since it started, but its PWD still has the first one. */
static char *find_leader_directory(const struct detection *d)
{
	const char *start = env_get(&d->chain.env, "PWD");
	char *directory = start && *start == '/' && agent_command_program_at(&d->chain.argv)
	                          ? xstrdup(start)
	                          : process_directory(d->chain.leader.pid);

	return directory ? directory : process_directory(d->chain.parent);
}

static void use_agent_process(struct detection *d, const struct exec_wrapper *wrapper,
                              const char *directory)
{
	const struct strv *seen = &d->proc->argv;
	const char *path = env_get(&d->chain.env, "PATH");
	struct strv *argv = &d->out->argv;

	if (wrapper->shim) {
		strv_add(argv, wrapper->shim);
		strv_add_all(argv, seen->items + agent_command_program_at(seen) + 1 +
		                           wrapper->shim_arguments);
	} else {
		*argv = strv_copy(seen);
		make_absolute(argv->items, path, directory);
	}
	d->out->launcher.may_search_path = true;
	if (!d->chain.is_agent_confined)
		return;
	/* The leader is a sandboxing wrapper that has the agent's name. */
	AUTO(strv_free) struct strv unused = { 0 };

	command_split(&(struct command_split){ argv, directory, path, d->proc, &d->chain, false },
	              &unused, &d->out->launcher);
	d->out->launcher.directory = xstrdup(directory);
}

/* Returns NULL, or why the launch cannot be repeated. The caller frees that text. */
static char *use_leader_process(struct detection *d, const char *directory)
{
	AUTO(strv_free) struct strv words = strv_copy(&d->chain.argv);
	const char *path =
	        d->chain.env.count ? env_get(&d->chain.env, "PATH") : d->input->request.path;
	const char *name = basename(d->chain.argv.items[agent_command_program_at(&words)]);
	struct launcher *l = &d->out->launcher;

	if (command_split_uses_fd(&words))
		return xasprintf("%s was given a file descriptor, which a new shell would not have",
		                 name);
	int count = command_split(
	        &(struct command_split){ &words, directory, path, d->proc, &d->chain, true },
	        &d->out->argv, l);
	if (count <= 0)
		return xasprintf("kolu cannot tell how %s passes arguments to it", name);
	make_absolute(words.items, path, directory);
	l->command = cmdline_quote(&(struct strv){ words.items, (size_t)count });
	l->directory = xstrdup(directory);
	if (!secret_filter_remove(&l->command, &d->chain.env))
		return xasprintf("%s was given a secret, which kolu does not store", name);
	return NULL;
}

/* Derive the launch from the running processes. Returns as use_leader_process does. */
static char *use_processes(struct detection *d)
{
	const struct process_chain *chain = &d->chain;
	const struct strv requested = { (char *[]){ d->requested, NULL }, 1 };
	const struct strv *lines = d->requested ? &requested : &d->input->typed.lines;
	AUTO(exec_wrapper_free) struct exec_wrapper wrapper = { 0 };

	if (chain->restriction)
		return xasprintf(
		        "its %s was not a new shell's, and kolu did not see what changed it",
		        chain->restriction);
	if (!chain->argv.count)
		return xstrdup("kolu did not see what started it");
	if (chain->is_shell_inside)
		return xasprintf("it was started from a shell inside %s",
		                 basename(*chain->argv.items));
	if (chain->env.count && !env_get(&chain->env, "KAVAL_TERMINAL_ID"))
		return xstrdup("it was started with an emptied environment");
	AUTO(freep) char *directory = find_leader_directory(d);

	if (!directory)
		return xstrdup("kolu did not see where it was started");
	exec_wrapper_find(chain, d->proc, lines, directory, &wrapper);
	if (wrapper.launcher)
		return xasprintf("it was started through %s, which left no process to learn from",
		                 wrapper.launcher);
	if (chain->is_retitled && wrapper.shows_flags)
		return xstrdup("it has written over its flags");
	if (has_url_without_key(d, &wrapper.variables))
		return xstrdup(
		        "it was given a server's URL and a secret, which kolu does not store");
	char *refusal = NULL;

	if (d->chain.leader_is_agent)
		use_agent_process(d, &wrapper, directory);
	else
		refusal = use_leader_process(d, directory);
	for (size_t i = 0; chain->env.count && i < wrapper.variables.count; i++)
		keep_variable(d, wrapper.variables.items[i]);
	keep_known_variables(d);
	if (!refusal && !chain->env.count && wrapper.variables.count)
		return xstrdup("kolu cannot read the variables that it was started with");
	return refusal;
}

static char *find_hint(const struct detection *d)
{
	const struct process_chain *chain = &d->chain;
	const char *typed = command_report_trusted(&d->input->typed, chain->leader);
	const char *line = d->requested ? d->requested : chain->is_root_confined ? NULL : typed;
	bool lacks_only_flags =
	        chain->is_retitled && chain->leader_is_agent && !chain->is_agent_confined;

	/* In a nested shell, the reported line is the one that started that shell. */
	if (chain->has_nested_shell && !chain->is_shell_inside)
		return NULL;
	if (line && *line &&
	    (lacks_only_flags || !resume_hint_is_bare(line, d->proc->cli.definition)))
		return resume_hint_from_line(line, d->proc, chain->is_shell_inside);
	return NULL;
}

static void refuse(struct detection *d, char *reason)
{
	const struct process_chain *chain = &d->chain;
	char *directory = chain->parent ? process_directory(chain->parent) : NULL;

	launch_free(d->out);
	strv_add(&d->out->argv, d->proc->cli.definition->program);
	d->out->launcher = (struct launcher){
		.refusal = reason,
		.hint = find_hint(d),
		.directory = directory ? directory : xstrdup(d->input->request.directory),
	};
}

void launch_detect(struct launch_input *input, const struct agent_process *proc, struct launch *out)
{
	struct detection d = { .input = input, .proc = proc, .out = out };
	struct process_chain *chain = &d.chain;

	d.requested = input->request_is_running ? input->request.line : NULL;
	process_chain_read(input->root, proc, chain);
	if (chain->restriction)
		input->confined = chain->leader;
	else if (chain->leader.pid && process_same(chain->leader, input->confined))
		chain->restriction = "sandbox";
	if (!d.requested || !use_request(&d)) {
		char *refusal = use_processes(&d);

		if (refusal)
			refuse(&d, refusal);
	}
	if (agent_command_parse(&out->argv, NULL).has_secret) {
		refuse(&d, xstrdup("it was given a secret, which kolu does not store"));
		text_set(&out->launcher.hint, NULL);
	}
	out->launcher.started_at =
	        agent_process_start_time(chain->parent ? chain->leader : proc->outer);
	out->is_retitled = chain->is_retitled && !out->is_requested;
	process_chain_free(chain);
}

bool launch_detect_from_request(const struct launch_request *request,
                                const struct agent_process *proc, bool was_confined,
                                struct launch *out)
{
	struct launch_input input = { .request = *request };
	struct detection d = { &input, proc, .chain.is_agent_confined = was_confined, .out = out };

	return use_request(&d);
}

struct launch_input launch_input_dup(const struct launch_input *input)
{
	struct launch_input copy = *input;

	copy.request.line = xstrdup(input->request.line);
	copy.request.directory = xstrdup(input->request.directory);
	copy.request.path = xstrdup(input->request.path);
	copy.request.variables = strv_copy(&input->request.variables);
	copy.typed.lines = strv_copy(&input->typed.lines);
	return copy;
}

void launch_input_free(struct launch_input *input)
{
	launch_request_free(&input->request);
	strv_free(&input->typed.lines);
}
