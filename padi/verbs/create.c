/* lifecycle_create. The record is written before the spawn and removed if that fails, so a crash at
 * any step leaves either a whole terminal or none. */
#include <unistd.h>

#include "padi/authored/ledger.h"
#include "padi/ended.h"
#include "padi/link/kaval.h"
#include "padi/reconcile.h"
#include "padi/shell/command.h"
#include "padi/shell/environment.h"
#include "padi/shell/install.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/name.h"
#include "proto/base/clock.h"

enum { SPAWN_MS = 15000, DEFAULT_COLS = 80, DEFAULT_ROWS = 24 };

struct creation {
	struct call *call;
	char id[ID_SIZE];
	struct pack spawn;
};

static char *command_of(const struct record *r)
{
	return r->argv.count ? command_quote(&r->argv) : NULL;
}

static void reply_created(struct call *call, const struct member *m)
{
	AUTO(pack_free) struct pack out = { 0 };
	AUTO(freep) char *ran = command_of(&m->record);

	pack_str(&out, "id", m->record.id);
	pack_int(&out, "pid", record_pid(&m->record));
	if (m->record.parent_id)
		pack_str(&out, "parentId", m->record.parent_id);
	if (ran)
		pack_str(&out, "ran", ran);
	call_reply(call, &out);
}

static void conclude(struct creation *c, const struct error *err)
{
	struct member *m = fleet_find(c->id);

	if (m)
		m->creating = false;
	if (m && m->record.life.state != LIFE_STARTING) {
		if (m->input == INPUT_AWAITS_COMMAND && *m->observed.foreground)
			m->shell_name = xstrdup(m->observed.root_name);
		reply_created(c->call, m);
	} else if (err && streq(err->kind, "unanswered")) {
		call_fail(c->call, err->kind, "%s. Terminal %.8s may still start", err->message,
		          c->id);
	} else if (err) {
		call_error(c->call, err);
		if (m)
			ended_forget(m, NULL, NULL);
	} else {
		call_fail(c->call, "gone", "terminal %.8s was removed as it started", c->id);
	}
	pack_free(&c->spawn);
	free(c);
}

static void on_spawned(void *context, struct kaval_answer *answer)
{
	if (!answer->err)
		reconcile_terminal(answer->result, &answer->fd);
	conclude(context, answer->err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct creation *c = context;

	if (err)
		conclude(c, err);
	else
		kaval_call(VERB_PTY_SPAWN, &c->spawn, SPAWN_MS, on_spawned, c);
}

static int install_hooks(void *context UNUSED, struct error *err)
{
	return shell_install(handlers_root()->machine, err);
}

static void on_installed(void *context, const struct error *err)
{
	struct creation *c = context;
	const struct member *m = fleet_find(c->id);

	if (err || !m)
		conclude(c, err);
	else
		ledger_save(&m->record, on_recorded, c);
}

static int read_placement(value *placement, struct record *r, struct error *err)
{
	if (value_is(placement, "kind", "toplevel"))
		return 0;
	if (!value_is(placement, "kind", "child-of"))
		return FAIL(err, "bad-argument", "placement.kind must be toplevel or child-of");
	const struct member *parent = fleet_resolve(value_bytes(placement, "parentId"), err);
	if (!parent)
		return -1;
	r->parent_id = xstrdup(parent->record.id);
	return 0;
}

static int read_record(value *args, struct record *r, struct error *err)
{
	r->launch = value_bool(args, "transparent") ? LAUNCH_RUN
	            : value_bool(args, "noShell")   ? LAUNCH_PROGRAM
	                                            : LAUNCH_SHELL;
	r->intent = value_strdup(args, "intent");
	r->start_directory = value_strdup(args, "cwd");
	r->created_at = r->launched_at = clock_epoch_ms();
	r->saved.cols = (unsigned)value_int(args, "cols", DEFAULT_COLS);
	r->saved.rows = (unsigned)value_int(args, "rows", DEFAULT_ROWS);
	value_strv(args, "argv", &r->argv);
	value_strv(args, "env", &r->env);
	r->command = command_of(r);

	if (r->launch != LAUNCH_SHELL && !r->argv.count)
		return FAIL(err, "bad-argument", "a terminal without a shell needs a command");
	if (r->start_directory && *r->start_directory != '/')
		return FAIL(err, "relative-cwd", "cwd must be an absolute path");
	for (size_t i = 0; i < r->env.count; i++)
		if (*r->env.items[i] == '=' || !strchr(r->env.items[i], '='))
			return FAIL(err, "bad-argument", "each of env must be NAME=VALUE");
	return read_placement(value_get(args, "placement"), r, err);
}

/* Fills in the record's directory too. Returns whether the first prompt will be marked, or -1. */
static int plan_spawn(value *args, struct record *r, struct pack *spawn, struct error *err)
{
	static const char *const FORWARDED[] = { "umask", "startRow", "tty", "facts", "ticket" };
	AUTO(strv_free) struct strv caller = { 0 }, env = { 0 }, shell = { 0 };
	AUTO(freep) char *command = command_of(r);
	int marked = false;

	value_strv(args, "callerEnv", &caller);
	environment_build(handlers_root(), r,
	                  !value_get(args, "callerEnv") ? environ
	                  : caller.count                ? caller.items
	                                                : (char *[]){ NULL },
	                  &env);
	if (!r->start_directory)
		r->start_directory = xstrdup(env_get(&env, "HOME") ? env_get(&env, "HOME") : "/");
	r->saved.directory = xstrdup(r->start_directory);
	if (r->launch == LAUNCH_SHELL)
		marked = command_prepare(handlers_root()->machine, command, &env, &shell, err);

	pack_str(spawn, "id", r->id);
	pack_strv(spawn, "argv", r->launch == LAUNCH_SHELL ? &shell : &r->argv);
	pack_strv(spawn, "env", &env);
	pack_exact(spawn, "cwd", r->start_directory);
	pack_int(spawn, "cols", r->saved.cols);
	pack_int(spawn, "rows", r->saved.rows);
	for (size_t i = 0; i < COUNT(FORWARDED); i++)
		pack_value(spawn, FORWARDED[i], value_get(args, FORWARDED[i]));
	/* kaval would hang up on it, and we would send it again. */
	if (marked >= 0 && (spawn->out.len > WIRE_REQUEST_MAX / 2 ||
	                    env.count + r->argv.count > WIRE_REQUEST_VALUES_MAX / 2))
		return FAIL(err, "too-large", "the command and its environment are too large");
	return marked;
}

static int begin(struct call *call, const char *id, struct member *earlier, struct error *err)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	AUTO(record_free) struct record r = { 0 };
	AUTO(pack_free) struct pack spawn = { 0 };

	id_copy(r.id, id);
	if (ledger_problem()) {
		*err = *ledger_problem();
		return -1;
	}
	if (earlier && earlier->creating)
		return FAIL(err, "busy", "terminal %.8s is being created", id);
	if (read_record(call->args, &r, err) < 0 ||
	    (name && name_check(name, earlier, r.launch == LAUNCH_RUN, err) < 0))
		return -1;
	int marked = plan_spawn(call->args, &r, &spawn, err);
	if (marked < 0)
		return -1;

	if (earlier)
		fleet_remove(earlier);
	struct member *m = fleet_add(&r);
	m->creating = true;
	if (m->record.launch == LAUNCH_RUN)
		fleet_claim(m, call->client);
	if (marked && m->input == INPUT_OPEN)
		m->input = INPUT_AWAITS_PROMPT;
	name_take(m, name);

	struct creation *c = xcalloc(1, sizeof *c);
	*c = (struct creation){ .call = call, .spawn = spawn };
	spawn = (struct pack){ 0 };
	id_copy(c->id, id);
	disk_run(install_hooks, on_installed, c);
	return 0;
}

void verb_create(struct call *call)
{
	AUTO(freep) char *chosen = value_strdup(call->args, "id");
	char id[ID_SIZE];
	struct error err;

	if (chosen)
		id_copy(id, chosen);
	else
		id_new(id);
	struct member *earlier = fleet_find(id);
	if (earlier && earlier->record.life.state != LIFE_STARTING)
		reply_created(call, earlier);
	else if (begin(call, id, earlier, &err) < 0)
		call_error(call, &err);
}
