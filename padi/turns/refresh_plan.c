#include "padi/turns/refresh_plan.h"

#include <unistd.h>

#include "padi/base/text.h"
#include "padi/sensors/launcher/process_chain.h"
#include "padi/sensors/launcher/shell_text_parser.h"
#include "padi/shell/shell_start.h"
#include "padi/terminal/resume_check.h"
#include "padi/terminal/resume_command.h"
#include "padi/turns/agent_program.h"

#define BY_HAND "; `kolu sleep` and `kolu wake` restart it in a new shell"

struct planning {
	char id[ID_SIZE];
	struct refresh_plan *plan;
	bool asks_version;
	struct process root;
	pid_t group;
	struct agent_program program;
	struct error refusal;
	job_done *done;
	void *context;
};

void refresh_plan_free(struct refresh_plan *plan)
{
	strv_free(&plan->env);
	*plan = (struct refresh_plan){ 0 };
}

void refresh_plan_list_lost(const struct refresh_plan *plan, pid_t pid, struct strv *names)
{
	AUTO(strv_free) struct strv env = { 0 };

	process_read_strings(pid, "environ", PROCESS_STRINGS_MAX, &env);
	for (size_t i = 0; i < plan->env.count && env.count; i++) {
		AUTO(freep) char *name = env_name_dup(plan->env.items[i]);

		if (!env_get(&env, name) && !word_in(name, "_ OLDPWD SHLVL"))
			strv_add(names, name);
	}
}

static bool names_program(const struct shell_command *c, const char *program)
{
	for (size_t i = c->program_at; i < c->words.count; i++)
		if (strstr(basename(c->words.items[i]), program))
			return true;
	return false;
}

/* Whether the shell would go on to another command of the line once the agent has ended. */
static bool has_more_commands(const char *line, const char *program)
{
	AUTO(shell_text_free) struct shell_text text = shell_text_parse(line);
	bool only_changes_directory = true, is_named_earlier = false;

	for (size_t i = 0; i + 1 < text.count; i++) {
		bool is_cd = streq(*text.commands[i].words.items, "cd");

		only_changes_directory &= is_cd;
		is_named_earlier |= !is_cd && agent_command_matches(line + text.commands[i].start);
	}
	if (text.count < 2)
		return text.count && !text.is_sequence;
	return !text.is_sequence || is_named_earlier ||
	       !(only_changes_directory || names_program(&text.commands[text.count - 1], program));
}

static int check_shell(const struct terminal *t, const struct definition *definition,
                       struct error *err)
{
	const struct record *r = terminal_record(t);
	const struct observed *o = terminal_observed(t);
	struct process_stat leader;

	if (!shell_has_hook(o->root_name) || !o->command.running ||
	    process_stat(o->group, &leader) < 0 || leader.parent != record_pid(r))
		return FAIL(err, ERR_NO_SHELL,
		            "it was started from a shell whose prompt kolu cannot see" BY_HAND);
	if (o->command.line && has_more_commands(o->command.line, definition->program))
		return FAIL(err, ERR_NO_SHELL,
		            "its shell would go on to the rest of its command line" BY_HAND);
	return 0;
}

static int check_root(const struct terminal *t, struct error *err)
{
	const struct record *r = terminal_record(t);

	if (r->launch != LAUNCH_RUN && r->launch != LAUNCH_PROGRAM)
		return FAIL(err, ERR_NO_SHELL, "it has taken the place of its shell" BY_HAND);
	if (r->agent.process.pid != record_pid(r) && !r->agent.launcher.command)
		return FAIL(err, ERR_NO_SHELL,
		            "the program that started it would end with it" BY_HAND);
	return 0;
}

/* The record never has a secret, so the command that resumes the agent would unset it. */
static int check_secrets(const struct planning *p, struct error *err)
{
	const struct strv *variables = &p->program.saved.launcher.variables;

	for (size_t i = 0; i < variables->count; i++)
		if (!strchr(variables->items[i], '=') &&
		    env_get(&p->plan->env, variables->items[i]))
			return FAIL(
			        err, ERR_FORBIDDEN,
			        "it was given %.100s on its command line, and kolu keeps no secret",
			        variables->items[i]);
	return 0;
}

static int inspect(void *context, struct error *err)
{
	struct planning *p = context;
	const struct saved_agent *a = &p->program.saved;
	AUTO(process_chain_free) struct process_chain chain = { 0 };
	AUTO(freep) char *mask = process_read_field(p->group, "status", "\nUmask:");
	bool is_overwritten =
	        process_read_strings(p->group, "environ", PROCESS_STRINGS_MAX, &p->plan->env);

	p->plan->umask = mask ? (mode_t)strtol(mask, NULL, 8) : 022;
	process_chain_read(p->root,
	                   &(struct agent_process){ .outer = a->process, .inner = a->process },
	                   &chain);
	/* A sandboxed process could choose variables that take effect outside its sandbox. */
	if (p->plan->is_respawn &&
	    (chain.is_root_confined || is_overwritten || !p->plan->env.count))
		return FAIL(err, ERR_FORBIDDEN,
		            "kolu cannot tell which variables it was started with" BY_HAND);
	if (resume_directory(a) && access(resume_directory(a), X_OK) < 0)
		return FAIL_SYSTEM(err, "cannot enter %.800s", resume_directory(a));
	/* Nor may a program that it could have written be run outside. */
	bool runs = p->asks_version && !chain.is_agent_confined && !a->launcher.directory;

	if (check_secrets(p, err) < 0)
		return -1;
	if (agent_program_check(&p->program, &p->plan->env, runs, &p->refusal) < 0)
		return FAIL(err, ERR_BAD_PROGRAM, "its new program is not ready: %.900s",
		            p->refusal.message);
	return 0;
}

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct planning *p = context;

	agent_program_free(&p->program);
	p->done(p->context, err);
}

static int check_terminal(const struct terminal *t, struct planning *p, struct error *err)
{
	const struct agent *a = terminal_agent(t);

	if (!a || !process_same(a->process, p->plan->process) ||
	    !process_same(a->process, terminal_record(t)->agent.process))
		return FAIL(err, ERR_CHANGED, "its agent has changed");
	if (terminal_record(t)->agent.launcher.refusal)
		return FAIL(err, ERR_FORBIDDEN, "%.800s",
		            terminal_record(t)->agent.launcher.refusal);
	const struct definition *definition = definitions_find(a->kind);

	if (!definition)
		return FAIL(err, ERR_NO_AGENT, "its definition has been removed");
	p->asks_version &= definition->package != NULL; /* others may not know --version */
	p->root = terminal_record(t)->life.active.process;
	p->group = terminal_observed(t)->group;
	p->plan->is_respawn = p->group == p->root.pid;
	return p->plan->is_respawn ? check_root(t, err) : check_shell(t, definition, err);
}

static void on_record_checked(void *context, const struct error *err)
{
	struct planning *p = context;
	const struct terminal *t = terminal_find(p->id);
	struct error refusal;

	if (err || check_terminal(t, p, &refusal) < 0) {
		finish(p, err ? err : &refusal);
		return;
	}
	p->program = agent_program_of(t);
	job_spawn(inspect, finish, p);
}

void refresh_plan_make(struct terminal *t, bool is_updated, struct refresh_plan *plan,
                       job_done *done, void *context)
{
	struct planning *p = xcalloc(1, sizeof *p);

	*p = (struct planning){
		.plan = plan, .asks_version = is_updated, .done = done, .context = context
	};
	id_copy(p->id, terminal_id(t));
	plan->process = terminal_agent(t)->process;
	resume_check(terminal_record(t), bytes_of(""), &(struct strv){ 0 }, on_record_checked, p);
}
