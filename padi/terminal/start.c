#include "padi/terminal/start.h"

#include <unistd.h>

#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/shell/environment.h"
#include "padi/shell/install.h"
#include "padi/shell/shell_start.h"
#include "padi/terminal/edit.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/program_resume.h"
#include "padi/terminal/reconcile.h"
#include "proto/lib/clock.h"

enum { SPAWN_MS = 20000, REPLACED_MS = 3000 };

struct start_state {
	bool marks_prompt; /* this padi started the shell, whose hook marks the first prompt */
	bool is_ready;
};

static struct start_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct start_state),
		                                 .is_per_process = true };

	return terminal_data(t, &key);
}

struct start {
	char id[ID_SIZE];
	struct pack spawn;
	job_done *done;
	void *context;
};

void start_caller_environment(value *args, struct strv *out)
{
	value_strv(args, "callerEnv", out);
	for (char **variable = environ; !value_get(args, "callerEnv") && *variable; variable++)
		strv_add(out, *variable);
}

pid_t start_caller_pid(const struct call *call)
{
	return call->client && value_get(call->args, "callerEnv") ? call->client->pid : 0;
}

int start_plan(struct record *r, const struct strv *caller, pid_t caller_pid, struct pack *spawn,
               struct error *err)
{
	AUTO(strv_free) struct strv env = { 0 }, shell = { 0 }, device_names = { 0 };
	size_t hidden_argument = 0;
	int marked = false;

	/* A token given by --env is another terminal's, and must not be stored. */
	env_unset(&r->env, RESUME_TOKEN_VARIABLE);
	environment_build(r, caller->count ? caller->items : (char *[]){ NULL }, &env);
	environment_take_device_names(r, caller_pid, &env, &device_names);
	environment_save(r, &env);
	program_resume_add_token(&env, spawn);
	if (!r->start_directory)
		r->start_directory = xstrdup(env_get(&env, "HOME") ? env_get(&env, "HOME") : "/");
	if (record_has_shell(r))
		marked = shell_start_prepare(r->command, &env, &shell, &hidden_argument, err);

	pack_str(spawn, "id", r->id);
	pack_strv(spawn, "argv", record_has_shell(r) ? &shell : &r->argv);
	pack_strv(spawn, "env", &env);
	pack_strv(spawn, "ttyVariables", &device_names);
	pack_int(spawn, "cols", r->saved.cols);
	pack_int(spawn, "rows", r->saved.rows);
	pack_bool(spawn, "keep", true); /* until logging.c has read the settings */
	pack_bool(spawn, "jobControl", r->launch == LAUNCH_RUN);
	if (hidden_argument)
		pack_int(spawn, "hiddenArgument", (int64_t)hidden_argument);
	if (caller_pid > 0)
		pack_int(spawn, "callerPid", caller_pid);
	/* kaval would hang up at such a request, and padi would send it again for ever. */
	if (marked >= 0 && (spawn->out.len > WIRE_REQUEST_MAX / 2 ||
	                    env.count + r->argv.count > WIRE_REQUEST_VALUES_MAX / 2))
		return FAIL(err, ERR_TOO_LARGE, "the command and its environment are too large");
	return marked;
}

static void finish(struct start *s, const struct error *err)
{
	s->done(s->context, err);
	pack_free(&s->spawn);
	free(s);
}

static void on_spawned(void *context, struct kaval_answer *answer)
{
	if (!answer->err)
		reconcile_terminal(answer->result, &answer->fd);
	finish(context, answer->err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct start *s = context;

	if (err || !terminal_find(s->id))
		finish(s, err);
	else
		kaval_call(VERB_PTY_SPAWN, &s->spawn, SPAWN_MS, on_spawned, s);
}

static int install_hooks(void *context UNUSED, struct error *err)
{
	return shell_install(err);
}

static void on_installed(void *context, const struct error *err)
{
	struct start *s = context;
	const struct terminal *t = terminal_find(s->id);

	if (err || !t)
		finish(s, err);
	else
		record_store_save(&t->record, on_recorded, s);
}

void start_terminal(struct terminal *t, struct pack *spawn, bool marks_prompt, job_done *done,
                    void *context)
{
	struct start *s = xcalloc(1, sizeof *s);

	*s = (struct start){ .spawn = *spawn, .done = done, .context = context };
	*spawn = (struct pack){ 0 };
	id_copy(s->id, t->record.id);
	*state_of(t) = (struct start_state){ .marks_prompt = marks_prompt };
	disk_run(install_hooks, on_installed, s);
}

struct terminal *start_add(struct record *r, const char *name)
{
	struct terminal *earlier = terminal_find(r->id);

	if (earlier)
		terminal_remove(earlier);
	struct terminal *t = terminal_add(r);

	t->is_spawning = true;
	edit_take_name(t, name);
	return t;
}

void start_first(struct terminal *t, const char *worktree, struct pack *spawn, bool marks_prompt,
                 job_done *done, void *context)
{
	struct record *r = &t->record;

	if (worktree)
		text_set(&r->start_directory, worktree);
	r->saved.directory = xstrdup(r->start_directory);
	r->launched_at = clock_epoch_ms();
	pack_exact(spawn, "cwd", r->start_directory);
	start_terminal(t, spawn, marks_prompt, done, context);
}

void start_finish(struct terminal *t)
{
	t->is_spawning = false;
}

enum start_stage start_stage(const struct terminal *t)
{
	if (state_of(t)->is_ready)
		return START_READY;
	if (record_has_shell(&t->record) && t->record.command)
		return START_AWAITS_COMMAND;
	return state_of(t)->marks_prompt ? START_AWAITS_PROMPT : START_READY;
}

void start_set_ready(struct terminal *t)
{
	state_of(t)->is_ready = true;
}

/* Not before REPLACED_MS: the first command can replace the shell too, and its mark comes late. */
char *start_explain_replacement(struct terminal *t)
{
	const char *shell = record_shell(&t->record);
	const struct observed *o = &t->observed;

	if (!shell_has_hook(shell) || record_age_ms(&t->record) < REPLACED_MS)
		return NULL;
	terminal_observe(t);
	if (o->command.running || o->command.status >= 0 || !*o->foreground ||
	    !shell_is_replaced(shell, record_pid(&t->record)))
		return NULL;
	return xasprintf("a start-up file replaced %s with %s before the command could run", shell,
	                 o->root_name);
}
