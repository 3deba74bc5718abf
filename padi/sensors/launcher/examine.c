#include "padi/sensors/launcher/examine.h"

#include "padi/base/command_line.h"
#include "padi/base/program.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/credentials.h"
#include "padi/sensors/launcher/hint.h"
#include "padi/sensors/launcher/shell_text.h"
#include "padi/sensors/launcher/traces.h"
#include "padi/sensors/launcher/words.h"

/* A terminal is given these, and each lets a program reach something outside it. */
static const char *const GRANTING[] = {
	"SSH_AUTH_SOCK",
	"DISPLAY",
	"WAYLAND_DISPLAY",
	"XAUTHORITY",
	"DBUS_SESSION_BUS_ADDRESS",
	"XDG_RUNTIME_DIR",
	"KAVAL_SOCKET",
	"PADI_SOCKET",
	NULL,
};

struct context {
	struct examination *e;
	const struct identity *who;
	struct chain chain;
	struct launch *out;
};

static bool leader_is_agent(const struct context *x)
{
	return x->chain.leader.pid == x->who->process.pid;
}

static char *name_of(const char *assignment)
{
	return xstrndup(assignment, strcspn(assignment, "="));
}

/* Give a variable the value that the leader has. A secret is not stored, and is unset instead,
 * since the shell's own value for it may allow more. */
static void keep_variable(struct context *x, const char *name)
{
	const char *value = env_get(&x->chain.env, name);
	struct strv *kept = &x->out->launcher.variables;

	if (value && !credentials_is_secret(name, value))
		env_set(kept, name, value);
	else if (!strv_has(kept, name))
		strv_add(kept, name);
}

/* As in `GH_TOKEN= claude`, which an alias may hide. */
static bool is_withheld(const char *variable, const char *name)
{
	return streq(variable + strlen(name), "=") &&
	       (credentials_is_secret_name(name) || env_matches(variable, GRANTING));
}

static bool expands(const char *script, const char *name)
{
	for (const char *at = script; (at = strchr(at, '$'));) {
		at += at[1] == '{' ? 2 : 1;
		if (shell_name_length(at) == strlen(name) && starts_with(at, name))
			return true;
	}
	return false;
}

/* A script may choose its sandbox by a variable that was only exported at the prompt. */
static void keep_script_variables(struct context *x, const char *file)
{
	AUTO(freep) char *script = program_read_script(file);

	for (size_t i = 0; script && i < x->chain.env.count; i++) {
		const char *variable = x->chain.env.items[i];
		AUTO(freep) char *name = name_of(variable);
		const char *value = env_get(&x->chain.env, name);

		if (*name && value && expands(script, name) &&
		    !credentials_is_secret(name, value) && !env_matches(variable, GRANTING) &&
		    !word_in(name, "HOME PATH PWD TERM USER _"))
			keep_variable(x, name);
	}
}

/* Those that matter even if no command line shows them. The leader must be one to believe. */
static void keep_known_variables(struct context *x)
{
	AUTO(strv_free) struct strv given = { 0 };

	process_read_strings(x->e->root.pid, "environ", PROCESS_STRINGS_MAX, &given);
	for (size_t i = 0; i < x->chain.env.count; i++) {
		const char *variable = x->chain.env.items[i];
		AUTO(freep) char *name = name_of(variable);

		if ((*name && word_in(name, AGENTS(AGENT_RESTRICTIONS))) ||
		    is_withheld(variable, name) ||
		    (x->out->launcher.directory && word_in(name, x->who->call.adapter->settings)) ||
		    (streq(name, "HOME") && given.count && !strv_has(&given, variable)))
			keep_variable(x, name);
	}
	for (size_t i = 0; x->chain.env.count && i < given.count; i++) {
		AUTO(freep) char *name = name_of(given.items[i]);

		if ((env_matches(given.items[i], GRANTING) ||
		     strv_has(&x->e->request.variables, name)) &&
		    !env_get(&x->chain.env, name))
			keep_variable(x, name);
	}
	for (size_t i = 0; i < x->out->launcher.files.count; i++)
		keep_script_variables(x, x->out->launcher.files.items[i]);
}

/* Given another server's URL but not its key, an agent would send that server the user's own login.
 */
static bool has_url_without_key(const struct context *x, const struct strv *names)
{
	bool has_url = false, has_secret = false;

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i], *value = env_get(&x->chain.env, name);

		has_url |= value && strstr(name, "URL");
		has_secret |= value && credentials_is_secret(name, value);
	}
	return has_url && has_secret;
}

/* So that it is the same file whatever a new shell's PATH and directory are. */
static void make_absolute(char **word, const char *path, const char *directory)
{
	char *file =
	        program_find(*word + (starts_with(*word, "./") && strchr(*word + 2, '/') ? 2 : 0),
	                     path, directory);

	if (!file)
		return;
	free(*word);
	*word = file;
}

/* The one command of the request, if all its others only change the directory or leave the shell.
 */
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

/* The launcher's words are kept as they were written, for a new shell to expand as the first did.
 */
static bool follow_request(struct context *x)
{
	const struct launch_request *request = &x->e->request;
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(request->line);
	bool changes_directory = false;
	struct shell_command *c = find_requested(&text, &changes_directory);
	bool shell_waits = request->has_shell && x->chain.parent;

	if (!c || x->chain.has_nested_shell || (changes_directory && !shell_waits) ||
	    !shell_command_is_literal(c, 0, c->program_at))
		return false;
	struct strv words = shell_words_from(&c->words, c->program_at);
	AUTO(freep)
	char *directory =
	        shell_waits ? process_directory(x->e->root.pid) : xstrdup(request->directory);
	const char *path = env_get(&c->variables, "PATH");

	if (!path && request->has_shell && !x->chain.restriction)
		path = env_get(&x->chain.env, "PATH"); /* as the start-up files have left it */
	struct launch_words w = { &words, directory, path ? path : request->path,
		                  x->who, &x->chain, !request->has_shell };
	struct launcher *l = &x->out->launcher;
	int count = directory ? words_split(&w, &x->out->argv, l) : -1;
	size_t agent_at = c->program_at + (size_t)count;

	if (count < 0 || !shell_command_is_literal(c, agent_at, c->words.count)) {
		launch_free(x->out);
		return false;
	}
	l->uses_aliases = request->has_shell && !c->bypasses_aliases;
	if (!count && (!request->has_shell || strchr(*words.items, '/')))
		make_absolute(x->out->argv.items, w.path, directory);
	if (count && !request->has_shell) {
		make_absolute(words.items, w.path, directory);
		free(c->quoted.items[c->program_at]);
		c->quoted.items[c->program_at] = command_quote(&(struct strv){ words.items, 1 });
	}
	l->command = count ? shell_command_text(c, c->program_at, agent_at) : NULL;
	l->directory = count || x->chain.is_agent_confined ? xstrdup(directory) : NULL;
	strv_add_all(&l->variables, c->variables.items);
	/* A shell will set the others again, but `kolu run` took them from its caller. */
	if (!request->has_shell && !x->chain.restriction)
		keep_known_variables(x);
	return x->out->is_requested = true;
}

/* A script may have moved since, but PWD is where its shell was. */
static char *find_leader_directory(const struct context *x)
{
	const char *start = env_get(&x->chain.env, "PWD");
	char *directory = start && *start == '/' && adapter_find_program(&x->chain.argv)
	                          ? xstrdup(start)
	                          : process_directory(x->chain.leader.pid);

	return directory ? directory : process_directory(x->chain.parent);
}

static void follow_agent(struct context *x, const struct traces *traces, const char *directory)
{
	const struct strv *seen = &x->who->argv;
	const char *path = env_get(&x->chain.env, "PATH");
	struct strv *argv = &x->out->argv;

	if (traces->shim) {
		strv_add(argv, traces->shim);
		strv_add_all(argv,
		             seen->items + adapter_find_program(seen) + 1 + traces->shim_arguments);
	} else {
		*argv = strv_copy(seen);
		make_absolute(argv->items, path, directory);
	}
	x->out->launcher.may_search_path = true;
	if (!x->chain.is_agent_confined)
		return;
	/* It is a wrapper with the agent's name. */
	AUTO(strv_free) struct strv unused = { 0 };

	words_split(&(struct launch_words){ argv, directory, path, x->who, &x->chain, false },
	            &unused, &x->out->launcher);
	x->out->launcher.directory = xstrdup(directory);
}

/* These two return why it cannot be repeated, which the caller frees, or NULL. */
static char *follow_leader(struct context *x, const char *directory)
{
	AUTO(strv_free) struct strv words = strv_copy(&x->chain.argv);
	const char *path = x->chain.env.count ? env_get(&x->chain.env, "PATH") : x->e->request.path;
	const char *name = basename(x->chain.argv.items[adapter_find_program(&words)]);
	struct launcher *l = &x->out->launcher;

	if (words_use_descriptor(&words))
		return xasprintf("%s was given a file descriptor, which a new shell would not have",
		                 name);
	int count = words_split(
	        &(struct launch_words){ &words, directory, path, x->who, &x->chain, true },
	        &x->out->argv, l);
	if (count <= 0)
		return xasprintf("kolu cannot tell how %s passes arguments to it", name);
	make_absolute(words.items, path, directory);
	l->command = command_quote(&(struct strv){ words.items, (size_t)count });
	l->directory = xstrdup(directory);
	if (!credentials_remove(&l->command, &x->chain.env))
		return xasprintf("%s was given a secret, which kolu does not store", name);
	return NULL;
}

static char *follow_processes(struct context *x)
{
	const struct chain *chain = &x->chain;
	struct examination *e = x->e;
	bool is_requested = e->request_is_running && e->request.line;
	const struct strv *lines =
	        is_requested ? &(struct strv){ (char *[]){ e->request.line, NULL }, 1 }
	                     : &e->typed.lines;
	AUTO(traces_free) struct traces traces = { 0 };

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
	AUTO(freep) char *directory = find_leader_directory(x);

	if (!directory)
		return xstrdup("kolu did not see where it was started");
	traces_find(chain, x->who, lines, directory, &traces);
	if (traces.launcher)
		return xasprintf("it was started through %s, which left no process to learn from",
		                 traces.launcher);
	if (chain->is_retitled && traces.shows_flags)
		return xstrdup("it has written over its flags");
	if (has_url_without_key(x, &traces.variables))
		return xstrdup(
		        "it was given a server's URL and a secret, which kolu does not store");
	char *refusal = NULL;

	if (leader_is_agent(x))
		follow_agent(x, &traces, directory);
	else
		refusal = follow_leader(x, directory);
	for (size_t i = 0; chain->env.count && i < traces.variables.count; i++)
		keep_variable(x, traces.variables.items[i]);
	keep_known_variables(x);
	if (!refusal && !chain->env.count && traces.variables.count)
		return xstrdup("kolu cannot read the variables that it was started with");
	return refusal;
}

static char *find_hint(const struct context *x)
{
	const struct examination *e = x->e;
	const struct chain *chain = &x->chain;
	bool is_requested = e->request_is_running && e->request.line;
	const char *line = is_requested              ? e->request.line
	                   : chain->is_root_confined ? NULL
	                                             : typed_line_of(&e->typed, chain->leader);
	bool lacks_only_flags =
	        chain->is_retitled && leader_is_agent(x) && !chain->is_agent_confined;

	/* In a nested shell, the line is the one that started that shell. */
	if (chain->has_nested_shell && !chain->is_shell_inside)
		return NULL;
	if (line && *line && (lacks_only_flags || !hint_is_bare(line, x->who->call.adapter)))
		return hint_from_line(line, x->who, chain->is_shell_inside);
	return NULL;
}

static void refuse(struct context *x, char *reason)
{
	const struct chain *chain = &x->chain;
	char *directory = chain->parent ? process_directory(chain->parent) : NULL;

	launch_free(x->out);
	strv_add(&x->out->argv, x->who->call.adapter->program);
	x->out->launcher = (struct launcher){
		.refusal = reason,
		.hint = find_hint(x),
		.directory = directory ? directory : xstrdup(x->e->request.directory),
	};
}

void examine(struct examination *e, const struct identity *who, struct launch *out)
{
	struct context x = { .e = e, .who = who, .out = out };
	struct chain *chain = &x.chain;

	chain_read(e->root, who, chain);
	if (chain->restriction)
		e->confined = chain->leader;
	else if (chain->leader.pid && !memcmp(&chain->leader, &e->confined, sizeof e->confined))
		chain->restriction = "sandbox";
	if (!e->request_is_running || !e->request.line || !follow_request(&x)) {
		char *refusal = follow_processes(&x);

		if (refusal)
			refuse(&x, refusal);
	}
	out->launcher.started_at =
	        identify_start_time(chain->parent ? chain->leader : who->process);
	out->is_retitled = chain->is_retitled && !out->is_requested;
	chain_free(chain);
}

bool examine_request(const struct launch_request *request, const struct identity *who,
                     bool was_confined, struct launch *out)
{
	struct examination e = { .request = *request };

	return follow_request(&(struct context){
	        .e = &e, .who = who, .chain.is_agent_confined = was_confined, .out = out });
}

struct examination examination_dup(const struct examination *e)
{
	struct examination copy = *e;

	copy.request.line = xstrdup(e->request.line);
	copy.request.directory = xstrdup(e->request.directory);
	copy.request.path = xstrdup(e->request.path);
	copy.request.variables = strv_copy(&e->request.variables);
	copy.typed.lines = strv_copy(&e->typed.lines);
	return copy;
}

void examination_free(struct examination *e)
{
	launch_request_free(&e->request);
	strv_free(&e->typed.lines);
}
