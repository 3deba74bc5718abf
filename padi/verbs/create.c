/* lifecycle_create: add a record, make the worktree if one is wanted, spawn the process, wait for
 * the first command to begin, and reply once the record says that it has started. A record whose
 * spawn fails is removed, so what is left is a whole terminal or none. A worktree is never rolled
 * back. */
#include "padi/base/cmdline_quoting.h"
#include "padi/base/disk.h"
#include "padi/db/record_store.h"
#include "padi/db/ui_state.h"
#include "padi/git/worktree_add.h"
#include "padi/input/shell_startup_wait.h"
#include "padi/terminal/edit.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup_journal.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/start.h"
#include "padi/turns/first_command.h"
#include "padi/turns/prompt_queue.h"
#include "padi/verbs/find_run.h"
#include "padi/verbs/handlers.h"
#include "proto/endpoint/home.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"
#include "proto/verbs/worktree_name.h"

enum { DEFAULT_COLS = 80, DEFAULT_ROWS = 24 };

struct create_request {
	struct call *call;
	char id[ID_SIZE];
	struct pack spawn;
	bool marks_prompt;
	char *worktree;    /* may be NULL */
	struct pack reply; /* begins with worktree_add's report */
};

static void pack_worktree(struct pack *out, const char *path, const char *branch)
{
	pack_map(out, "worktree");
	pack_exact(out, "path", path);
	pack_exact(out, "branch", branch);
	pack_end(out);
}

static void pack_placement(struct pack *out, const struct record *r)
{
	if (r->parent_id)
		pack_str(out, "parentId", r->parent_id);
	if (r->branch)
		pack_worktree(out, r->start_directory, r->branch);
}

/* A reply that waits for the terminal's first command. */
struct create_reply {
	struct call *call;
	char id[ID_SIZE];
	char *command; /* may be NULL */
	struct pack reply;
};

static void fail_command(const struct create_reply *a, const char *why)
{
	const struct terminal *t = terminal_find(a->id);
	AUTO(pack_free) struct pack details = { 0 };
	struct error err;

	error_set(&err, ERR_STOPPED_PARTWAY,
	          "terminal %.8s was made, but its command was not run: %s. Set SHELL to the shell "
	          "that you use, or start the command without one",
	          a->id, why);
	pack_map(&details, "landed");
	pack_str(&details, "id", a->id);
	if (t)
		pack_placement(&details, terminal_record(t));
	pack_end(&details);
	pack_str(&details, "notTyped", a->command);
	call_error_with(a->call, &err, &details);
}

static void reply_free(struct create_reply *a)
{
	pack_free(&a->reply);
	free(a->command);
	free(a);
}

static void on_stored(void *context, const struct error *err UNUSED)
{
	struct create_reply *a = context;

	call_reply(a->call, &a->reply);
	reply_free(a);
}

/* A prompt, in the form that the queue takes. *room starts zeroed. */
static value *prompt_of(const struct call *call, struct pack *args, msgpack_unpacked *room)
{
	pack_value(args, "text", value_get(call->args, "prompt"));
	return value_unpack(pack_finish(args), room);
}

static void on_queued(void *context, int64_t ticket, const struct error *err)
{
	struct create_reply *a = context;
	AUTO(pack_free) struct pack details = { 0 };
	struct error partway;

	if (!err) {
		pack_int(&a->reply, "ticket", ticket);
		disk_after(on_stored, a);
		return;
	}
	error_set(&partway, ERR_STOPPED_PARTWAY, "terminal %.8s was made, but %s", a->id,
	          err->message);
	pack_map(&details, "landed");
	pack_str(&details, "id", a->id);
	call_error_with(a->call, &partway, &details);
	reply_free(a);
}

/* The token comes from the terminal's id, so a call that is repeated queues nothing twice. */
static void queue_prompt(struct create_reply *a, struct terminal *t)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	prompt_queue_add(t, prompt_of(a->call, &args, &room),
	                 (int64_t)(hash_bytes(bytes_of(a->id)) >> 1) | 1, on_queued, a);
}

static void on_command_begun(void *context, enum startup_outcome outcome, const char *why)
{
	struct create_reply *a = context;
	struct terminal *t = terminal_find(a->id);

	if (t && a->command)
		terminal_observe(t);
	AUTO(freep) char *failure = t ? first_command_failure(t) : NULL;

	if (failure)
		pack_str(&a->reply, "failed", failure);
	if (a->command)
		pack_str(&a->reply, "ran", a->command);
	if (outcome == STARTUP_PENDING)
		pack_str(&a->reply, "pending", why);
	if (outcome == STARTUP_FAILED) {
		fail_command(a, why);
		reply_free(a);
		return;
	}
	/* Wait for the record, or the death of all three daemons would hide the terminal. */
	if (t && value_get(a->call->args, "prompt"))
		queue_prompt(a, t);
	else
		disk_after(on_stored, a);
}

/* Moves *out, which the reply begins with. */
static void reply_created(struct call *call, const struct record *r, struct pack *out)
{
	struct create_reply *a = xcalloc(1, sizeof *a);

	*a = (struct create_reply){ .call = call, .command = xstrdup(r->command), .reply = *out };
	*out = (struct pack){ 0 };
	id_copy(a->id, r->id);
	pack_str(&a->reply, "id", r->id);
	pack_int(&a->reply, "pid", record_pid(r));
	pack_placement(&a->reply, r);
	if (r->command && record_has_shell(r))
		startup_await_command(r, on_command_begun, a);
	else
		on_command_begun(a, STARTUP_BEGUN, NULL);
}

static void fail_partway(const struct create_request *c, const struct error *cause)
{
	AUTO(freep) char *branch = value_strdup(c->call->args, "worktree");
	AUTO(pack_free) struct pack details = { 0 };
	struct error err;

	error_set(&err, ERR_STOPPED_PARTWAY, "the worktree %.300s was made, but no terminal: %s",
	          c->worktree, cause->message);
	pack_map(&details, "landed");
	pack_worktree(&details, c->worktree, branch);
	pack_end(&details);
	pack_value(&details, "notTyped", value_get(c->call->args, "run"));
	call_error_with(c->call, &err, &details);
}

static void on_started(void *context, const struct error *err)
{
	struct create_request *c = context;
	struct terminal *t = terminal_find(c->id);

	if (t)
		start_finish(t);
	if (t && terminal_state(t) != LIFE_STARTING) {
		reply_created(c->call, terminal_record(t), &c->reply);
	} else if (err && err->kind == ERR_UNANSWERED) {
		call_fail(c->call, err->kind, "%s. Terminal %.8s may still start", err->message,
		          c->id);
	} else if (err) {
		if (c->worktree)
			fail_partway(c, err);
		else
			call_error(c->call, err);
		if (t)
			ended_remove(t, NULL, NULL);
	} else {
		call_fail(c->call, ERR_GONE, "terminal %.8s was removed as it started", c->id);
	}
	pack_free(&c->spawn);
	free(c->worktree);
	pack_free(&c->reply);
	free(c);
}

static void spawn(struct create_request *c, struct terminal *t)
{
	static const char *const FORWARDED[] = { "umask", "startRow", "tty", "facts", "ticket" };

	for (size_t i = 0; i < COUNT(FORWARDED); i++)
		pack_value(&c->spawn, FORWARDED[i], value_get(c->call->args, FORWARDED[i]));
	start_first(t, c->worktree, &c->spawn, c->marks_prompt, on_started, c);
}

static void on_worktree(void *context, struct worktree_result *made, const struct error *err)
{
	struct create_request *c = context;
	struct terminal *t = terminal_find(c->id);

	c->worktree = xstrdup(made->path);
	c->reply = made->report;
	made->report = (struct pack){ 0 };
	if (err || !t)
		on_started(c, err);
	else
		spawn(c, t);
}

static int read_placement(value *placement, struct record *r, struct error *err)
{
	if (value_is(placement, "kind", "toplevel"))
		return 0;
	if (!value_is(placement, "kind", "child-of"))
		return FAIL(err, ERR_BAD_ARGUMENT, "placement.kind must be toplevel or child-of");
	const struct terminal *parent = terminal_resolve(value_bytes(placement, "parentId"), err);
	if (!parent)
		return -1;
	r->parent_id = xstrdup(terminal_id(parent));
	return 0;
}

/* The page and MCP have no shell to expand a tilde. */
static char *path_argument(value *args, const char *key)
{
	AUTO(freep) char *path = value_strdup(args, key);
	bool is_home = path && (streq(path, "~") || starts_with(path, "~/"));
	char *expanded = is_home ? home_file(path + 1 + (path[1] == '/')) : NULL;

	return expanded ? expanded : value_strdup(args, key);
}

static int read_directory(value *args, struct record *r, struct error *err)
{
	AUTO(freep) char *pwd = value_strdup(args, "pwd");
	AUTO(freep) char *repo = path_argument(args, "repo");

	r->start_directory = path_argument(args, "cwd");
	r->branch = value_strdup(args, "worktree");
	if (pwd)
		env_set(&r->inherited, "PWD", pwd);
	if (r->start_directory && r->branch)
		return FAIL(err, ERR_CWD_AND_WORKTREE,
		            "a worktree is where the terminal starts, so give cwd or worktree, not "
		            "both");
	if (repo && !r->branch)
		return FAIL(err, ERR_REPO_WITHOUT_WORKTREE,
		            "repo only says where to make a worktree; add worktree, or use cwd");
	if (value_get(args, "base") && !r->branch)
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "base only says where a worktree starts; add worktree");
	if (r->branch && !repo)
		return FAIL(err, ERR_WORKTREE_NEEDS_REPO,
		            "worktree needs repo, an absolute path in the repository");
	if (repo && *repo != '/')
		return FAIL(err, ERR_RELATIVE_REPO,
		            "repo must be an absolute path, or begin with ~/");
	if (r->start_directory && *r->start_directory != '/')
		return FAIL(err, ERR_RELATIVE_CWD,
		            "cwd must be an absolute path, or begin with ~/");
	return r->branch ? worktree_name_check(r->branch, err) : 0;
}

static int read_command(value *args, struct record *r, struct error *err)
{
	r->has_tmux = value_bool(args, "tmux");
	r->launch = value_bool(args, "transparent") ? LAUNCH_RUN
	            : value_bool(args, "pane")      ? LAUNCH_PANE
	            : value_bool(args, "noShell")   ? LAUNCH_PROGRAM
	                                            : LAUNCH_SHELL;
	value_strv(args, "argv", &r->argv);
	value_strv(args, "env", &r->env);
	r->command = r->argv.count ? cmdline_quote(&r->argv) : value_strdup(args, "run");

	if (r->argv.count && value_get(args, "run"))
		return FAIL(err, ERR_BAD_ARGUMENT, "give run or argv, not both");
	if (value_bool(args, "restart")) {
		if (!r->command || !*r->command)
			return FAIL(err, ERR_BAD_ARGUMENT, "restart needs a command to run again");
		r->restart.command = xstrdup(r->command);
		r->restart.is_root = r->launch != LAUNCH_SHELL;
	}
	if (r->launch != LAUNCH_SHELL && !r->argv.count)
		return FAIL(err, ERR_BAD_ARGUMENT, "a terminal without a shell needs a command");
	for (size_t i = 0; i < r->env.count; i++)
		if (*r->env.items[i] == '=' || !strchr(r->env.items[i], '='))
			return FAIL(err, ERR_BAD_ARGUMENT, "each of env must be NAME=VALUE");
	return 0;
}

static int read_record(value *args, struct record *r, struct error *err)
{
	r->intent = value_strdup(args, "intent");
	r->created_at = clock_epoch_ms();
	r->saved.cols = (unsigned)value_int(args, "cols", DEFAULT_COLS);
	r->saved.rows = (unsigned)value_int(args, "rows", DEFAULT_ROWS);
	if (read_directory(args, r, err) < 0 || read_command(args, r, err) < 0 ||
	    ui_state_update(&r->ui_state, args, 0, err) < 0)
		return -1;
	return read_placement(value_get(args, "placement"), r, err);
}

static int check_prompt(const struct call *call, struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	if (!value_get(call->args, "prompt"))
		return 0;
	if (!value_get(call->args, "run") && !value_count(value_get(call->args, "argv")))
		return FAIL(err, ERR_BAD_ARGUMENT, "a prompt needs a command that starts an agent");
	return prompt_queue_check_text(prompt_of(call, &args, &room), err);
}

/* The worktree's name, if it is free. The caller frees. */
static char *default_name(const struct record *r, const struct terminal *earlier)
{
	struct error ignored;

	if (!r->branch || strlen(r->branch) > VERB_NAME_MAX ||
	    edit_check_name(r->branch, earlier, false, &ignored) < 0)
		return NULL;
	return xstrdup(r->branch);
}

/* A pane's command is written by a program, which may put keys in it. It is never run again. */
static void forget_arguments(struct record *r)
{
	AUTO(strv_free) struct strv argv = r->argv;

	r->argv = (struct strv){ 0 };
	strv_add(&r->argv, argv.items[0]);
	free(r->command);
	r->command = NULL;
}

static int begin(struct call *call, const char *id, struct terminal *earlier, struct error *err)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	AUTO(freep) char *repo = path_argument(call->args, "repo");
	AUTO(freep) char *base = value_strdup(call->args, "base");
	mode_t mask = (mode_t)value_int(call->args, "umask", 022);
	AUTO(strv_free) struct strv caller = { 0 };
	AUTO(record_free) struct record r = { 0 };
	AUTO(pack_free) struct pack plan = { 0 };

	id_copy(r.id, id);
	if (hangup_journal_is_removal(id))
		return FAIL(err, ERR_BUSY, "terminal %.8s is being removed", id);
	if (earlier && terminal_is_spawning(earlier))
		return FAIL(err, ERR_BUSY, "terminal %.8s is being created", id);
	if (read_record(call->args, &r, err) < 0 || check_prompt(call, err) < 0 ||
	    (name && edit_check_name(name, earlier, r.launch == LAUNCH_RUN, err) < 0))
		return -1;
	start_caller_environment(call->args, &caller);
	int marked = start_plan(&r, &caller, start_caller_pid(call), &plan, err);
	if (marked < 0)
		return -1;

	if (r.launch == LAUNCH_PANE)
		forget_arguments(&r);
	if (!name)
		name = default_name(&r, earlier);
	struct terminal *t = start_add(&r, name);
	if (terminal_record(t)->launch == LAUNCH_RUN)
		run_claim(t, call->client);

	struct create_request *c = xcalloc(1, sizeof *c);
	*c = (struct create_request){ .call = call, .spawn = plan, .marks_prompt = marked };
	plan = (struct pack){ 0 };
	id_copy(c->id, id);
	if (repo)
		worktree_add(&(struct worktree_request){ repo, terminal_record(t)->branch, base, id,
		                                         &caller, &mask },
		             on_worktree, c);
	else
		spawn(c, t);
	return 0;
}

static void create(struct call *call)
{
	AUTO(freep) char *chosen = value_strdup(call->args, "id");
	AUTO(pack_free) struct pack details = { 0 }, reply = { 0 };
	char id[ID_SIZE];
	struct error err;

	if (chosen)
		id_copy(id, chosen);
	else
		id_new(id);
	struct terminal *earlier = terminal_find(id);
	if (earlier && terminal_state(earlier) != LIFE_STARTING) {
		reply_created(call, terminal_record(earlier), &reply);
	} else if (begin(call, id, earlier, &err) < 0) {
		if (err.kind == ERR_RELATIVE_REPO)
			pack_value(&details, "repo", value_get(call->args, "repo"));
		call_error_with(call, &err, &details);
	}
}

static void on_records_retried(void *context, const struct error *err)
{
	struct call *call = context;

	if (err)
		call_error(call, err);
	else if (call->client)
		create(call);
	else
		call_fail(call, ERR_ABANDONED, "the client has left");
}

/* While the stored records are unread it is not known which names are taken, so try to read them
 * first. */
void verb_create(struct call *call)
{
	if (record_store_unread())
		record_store_flush(on_records_retried, call);
	else
		create(call);
}
