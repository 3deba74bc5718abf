#include "padi/sensors/launcher/traces.h"

#include "padi/base/command_line.h"
#include "padi/base/program.h"
#include "padi/base/text.h"
#include "padi/sensors/launcher/shell_text.h"

struct search {
	const struct chain *chain;
	const struct identity *who;
	struct strv pending;   /* texts to read; the code of `sh -c` is added as it is met */
	struct strv arguments; /* that the texts give the leader */
	char *program;         /* the word by which the last command that was read starts */
	bool shows_env;        /* a text runs `env`, so what that did is known */
	struct traces *out;
};

static bool leader_is_agent(const struct search *s)
{
	return s->chain->leader.pid == s->who->process.pid;
}

/* The leader's program or, if that is an interpreter, its script. */
static const char *leader_word(const struct search *s)
{
	return s->chain->argv.items[adapter_find_program(&s->chain->argv)];
}

static bool starts_leader(const struct search *s, const struct strv *words, size_t at)
{
	struct strv rest = shell_words_from(words, at);

	if (leader_is_agent(s))
		return adapter_recognise(&rest, NULL).adapter == s->who->call.adapter;
	return streq(basename(rest.items[adapter_find_program(&rest)]), basename(leader_word(s)));
}

static void note_variable(struct search *s, const char *word)
{
	AUTO(freep) char *name = xstrndup(word, shell_name_length(word));
	bool is_exported = !strchr(word, '=') || env_get(&s->chain->env, name);

	if (*name && is_exported && !strv_has(&s->out->variables, name))
		strv_add(&s->out->variables, name);
}

static void note_variables(struct search *s, const struct shell_command *c)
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

/* Returns whether one of its commands starts the leader directly. */
static bool read_text(struct search *s, const char *source)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(source);
	const char *prefix = NULL, *limit = NULL;
	bool is_direct = false;

	for (size_t i = 0; i < text.count; i++) {
		const struct shell_command *c = &text.commands[i];
		struct strv rest = shell_words_from(&c->words, c->program_at);

		note_variables(s, c);
		if (!rest.count || word_in(*rest.items, "cd pushd exit"))
			continue;
		text_set(&s->program, *rest.items);
		if (chain_shell_code(&rest))
			strv_add(&s->pending, chain_shell_code(&rest));
		if (word_in(*rest.items, "ulimit umask") && !is_direct)
			limit = *rest.items;
		for (size_t at = 0; at < rest.count; at++) {
			if (!starts_leader(s, &rest, at))
				continue;
			if (at && !chain_is_runner(basename(*rest.items)) &&
			    !starts_with(*rest.items, "__kolu")) {
				prefix = *rest.items;
				break;
			}
			is_direct = true;
			strv_add_all(&s->arguments, rest.items + at + 1);
			break;
		}
	}
	if (!s->out->launcher)
		s->out->launcher = xstrdup(limit ? limit : is_direct ? NULL : prefix);
	return is_direct;
}

static bool is_leaders_file(const struct search *s, const char *file, const char *directory)
{
	AUTO(freep) char *running = xasprintf("/proc/%d/exe", s->chain->leader.pid);
	AUTO(freep)
	char *named = program_find(leader_word(s), env_get(&s->chain->env, "PATH"), directory);

	/* A shim may pass its own name on as the first word, so that name shows nothing. */
	return program_is_same_file(file, running) ||
	       ((strchr(leader_word(s), '/') || s->chain->is_retitled) &&
	        program_is_same_file(file, named));
}

/* The file that the shell ran, if that is not the leader's own. The caller frees. fish does not set
 * `_`, and a zsh script sets it anew; there the command's first word has to do, if it is a script.
 */
static char *find_replaced(const struct search *s, const char *directory)
{
	const char *named = env_get(&s->chain->env, "_"), *path = env_get(&s->chain->env, "PATH");
	AUTO(strv_free) struct strv parent_env = { 0 };

	process_read_strings(s->chain->parent, "environ", PROCESS_STRINGS_MAX, &parent_env);
	if (named && !same_text(named, env_get(&parent_env, "_")) &&
	    !chain_is_runner(basename(named)) && !word_in(basename(named), COMMAND_SHELLS)) {
		AUTO(freep) char *file = program_find(named, path, directory);

		if (!is_leaders_file(s, file, directory))
			return xstrdup(file ? file : named);
	}
	if (!s->program || chain_is_runner(basename(s->program)))
		return NULL;
	AUTO(freep) char *typed = program_find(s->program, path, directory);
	AUTO(freep) char *script = program_read_script(typed);
	const char *name =
	        leader_is_agent(s) ? s->who->call.adapter->program : basename(leader_word(s));

	/* No alias applies to a terminal's root, so there any file will do. */
	bool is_sure = !s->chain->parent && typed && !word_in(basename(typed), COMMAND_SHELLS) &&
	               !adapter_is_interpreter(typed);

	return (is_sure || (script && strstr(script, name))) &&
	                       !is_leaders_file(s, typed, directory)
	               ? xstrdup(typed)
	               : NULL;
}

/* Passed again, they would be there twice, which Codex refuses. */
static size_t count_added(const struct search *s, const char *script)
{
	const struct strv *argv = &s->who->argv;
	size_t first = adapter_find_program(argv) + 1, at = first;

	while (at < argv->count && strstr(script, argv->items[at]) &&
	       !strv_has(&s->arguments, argv->items[at]))
		at++;
	return at - first;
}

static void read_replaced(struct search *s, char *file, bool was_direct)
{
	AUTO(freep) char *script = program_read_script(file);

	if (leader_is_agent(s) &&
	    starts_leader(s, &(struct strv){ (char *[]){ file, NULL }, 1 }, 0)) {
		s->out->shim = xstrdup(file);
		s->out->shim_arguments = script && was_direct ? count_added(s, script) : 0;
	} else if (script ? !read_text(s, script)
	                  : !streq(basename(file), "env") || !s->shows_env) {
		text_set(&s->out->launcher, basename(file));
	}
}

static bool shows_flags(const struct search *s)
{
	AUTO(strv_free) struct strv argv = { 0 }, kept = { 0 };

	strv_add(&argv, s->who->call.adapter->program);
	strv_add_all(&argv, s->arguments.items);
	adapter_recognise(&argv, &kept);
	return kept.count;
}

void traces_find(const struct chain *chain, const struct identity *who, const struct strv *lines,
                 const char *directory, struct traces *out)
{
	struct search s = { .chain = chain, .who = who, .pending = strv_copy(lines), .out = out };
	bool is_direct = false;

	strv_add_all(&s.pending, chain->code.items);
	for (size_t i = 0; i < s.pending.count; i++)
		is_direct |= read_text(&s, s.pending.items[i]);
	out->shows_flags = shows_flags(&s);
	AUTO(freep) char *replaced = find_replaced(&s, directory);

	if (replaced && !out->launcher)
		read_replaced(&s, replaced, is_direct);
	strv_free(&s.pending);
	strv_free(&s.arguments);
	free(s.program);
}

void traces_free(struct traces *t)
{
	free(t->launcher);
	free(t->shim);
	strv_free(&t->variables);
}
