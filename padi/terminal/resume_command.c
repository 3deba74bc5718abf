#include "padi/terminal/resume_command.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/sensors/agents/agent_command.h"

bool resume_is_possible(const char *kind, const struct strv *argv)
{
	AUTO(strv_free) struct strv words = { 0 };

	return agent_command_resume(kind, argv, NULL, &words);
}

const char *resume_directory(const struct saved_agent *a)
{
	return a->launcher.directory ? a->launcher.directory : a->directory;
}

static void add_quoted(struct buf *line, const char *word)
{
	AUTO(freep) char *quoted = cmdline_quote_words(WORDS(word));

	buf_printf(line, "%s ", quoted);
}

/* The variables go on the line, where the shell's start-up files cannot replace them. `env` also
 * keeps an alias from adding flags to a command that did not have them. */
static void add_variables(const struct saved_agent *a, const char *program, struct buf *line)
{
	const struct launcher *l = &a->launcher;
	AUTO(strv_free) struct strv set = { 0 };
	AUTO(buf_free) struct buf unset = { 0 };

	for (size_t i = 0; i < l->variables.count; i++) {
		if (strchr(l->variables.items[i], '=')) {
			env_put(&set, l->variables.items[i]);
		} else {
			buf_puts(&unset, "-u ");
			add_quoted(&unset, l->variables.items[i]);
		}
	}
	for (size_t i = 0; !l->directory && i < a->env.count; i++)
		if (strchr(a->env.items[i], '='))
			env_put(&set, a->env.items[i]);
	if (unset.len || (!l->uses_aliases && program[strcspn(program, "/ ")] != '/'))
		buf_printf(line, "env %s", buf_str(&unset));
	for (size_t i = 0; i < set.count; i++) {
		const char *name = set.items[i], *value = strchr(name, '=') + 1;

		buf_add(line, name, (size_t)(value - name));
		add_quoted(line, value);
	}
}

static char *compose(const struct saved_agent *a, const struct strv *words)
{
	const struct launcher *l = &a->launcher;
	AUTO(freep)
	char *own = cmdline_quote(
	        &(struct strv){ words->items + l->omits_program, words->count - l->omits_program });
	struct buf line = { 0 };

	add_variables(a, l->command ? l->command : words->items[0], &line);
	if (l->command)
		buf_printf(&line, "%s%s", l->command, *own ? " " : "");
	/* The launcher starts in its own directory. If the agent has moved to another since, it is
	 * moved there again inside the launcher, by `env -C`. */
	if (l->allows_chdir && l->command && l->directory && a->directory &&
	    !streq(a->directory, l->directory) && !strstr(l->command, a->directory)) {
		buf_puts(&line, "env -C ");
		add_quoted(&line, a->directory);
	}
	buf_puts(&line, own);
	return buf_str(&line);
}

static char *compose_resume(const struct saved_agent *a)
{
	AUTO(strv_free) struct strv words = { 0 };

	return agent_command_resume(a->kind, &a->argv, a->session_id, &words) ? compose(a, &words)
	                                                                      : NULL;
}

char *resume_command(const struct saved_agent *a)
{
	AUTO(freep) char *refusal = resume_refusal(a);

	return a->kind && !refusal ? compose_resume(a) : NULL;
}

static char *fill_hint(const char *hint, const char *resume)
{
	const char *mark = hint ? strstr(hint, LAUNCHER_RESUME_MARK) : NULL;

	return mark ? xasprintf("%.*s%s%s%s", (int)(mark - hint), hint, *resume ? " " : "", resume,
	                        mark + strlen(LAUNCHER_RESUME_MARK))
	            : NULL;
}

char *resume_refusal(const struct saved_agent *a)
{
	const struct definition *definition = definitions_find(a->kind);
	const struct launcher *l = &a->launcher;

	if (!definition)
		return NULL;
	struct agent_invocation call = agent_command_parse(&a->argv, NULL);

	if (!l->refusal && !*call.unsafe_flag)
		return NULL;
	AUTO(strv_free) struct strv selector = { 0 };
	AUTO(buf_free) struct buf selection = { 0 };

	if (a->session_id)
		agent_command_select(definition, a->session_id, &selector);
	for (size_t i = 0; i < selector.count; i++)
		buf_printf(&selection, "%s%s", i ? " " : "", selector.items[i]);
	const char *resume = buf_str(&selection);
	AUTO(freep)
	char *reason = l->refusal
	                       ? xstrdup(l->refusal)
	                       : xasprintf("kolu does not know its flag %s, and to leave that out "
	                                   "might lift a restriction",
	                                   call.unsafe_flag);
	/* Without a hint, the saved words are either the whole command or only the agent's name. */
	bool has_words = !l->refusal || l->command;
	AUTO(freep) char *command = has_words ? compose_resume(a) : fill_hint(l->hint, resume);

	if (command)
		return xasprintf("%s is not resumed: %s. To resume it, run `%s`", a->kind, reason,
		                 command);
	return xasprintf("%s is not resumed: %s. Start it as you did before%s%s%s", a->kind, reason,
	                 *resume ? ", adding `" : "", resume, *resume ? "`" : "");
}

int resume_check_definition(const struct saved_agent *a, struct error *err)
{
	const struct definition *definition = a->session_id ? definitions_find(a->kind) : NULL;

	if (!a->session_id || (definition && definition->syntax.resume &&
	                       (a->launcher.refusal || resume_is_possible(a->kind, &a->argv))))
		return 0;
	return FAIL(err, ERR_NOT_READY,
	            "the terminal was not woken, as no definition says how to resume %s on its "
	            "conversation %s; "
	            "`kolu agents` names any mistake in your files",
	            a->kind, a->session_id);
}

char *resume_describe_start(const struct saved_agent *a)
{
	const struct launcher *l = &a->launcher;
	struct saved_agent plain = { .launcher = { .command = l->command,
		                                   .omits_program = l->omits_program,
		                                   .uses_aliases = true } };

	return l->refusal ? fill_hint(l->hint, "") : compose(&plain, &a->argv);
}
