/* The small verbs that change one terminal: rename, pin, set the fields of user interfaces, resize,
 * detach, acknowledge its end, and kill. */
#include "padi/connections/kaval.h"
#include "padi/terminal/edit.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/lifecycle.h"
#include "padi/terminal/observe.h"
#include "padi/verbs/handlers.h"

enum { KAVAL_MS = 8000 };

/* A call whose reply may outlast its terminal. */
struct terminal_call {
	struct call *call;
	char id[ID_SIZE];
	int32_t pid;
};

static struct terminal_call *terminal_call_new(struct call *call, const struct terminal *t)
{
	struct terminal_call *c = xcalloc(1, sizeof *c);

	*c = (struct terminal_call){ call, .pid = record_pid(terminal_record(t)) };
	id_copy(c->id, terminal_id(t));
	return c;
}

/* The reply is the id, the arguments that were applied, and the viewers that kaval counted. */
static void reply(struct terminal_call *c, const struct error *err, value *from_kaval)
{
	static const char *const ECHOED[] = { "name", "cols", "rows", "pinned" };
	AUTO(pack_free) struct pack out = { 0 };

	pack_str(&out, "id", c->id);
	for (size_t i = 0; i < COUNT(ECHOED); i++)
		pack_value(&out, ECHOED[i], value_get(c->call->args, ECHOED[i]));
	pack_value(&out, "viewers", value_get(from_kaval, "viewers"));
	call_finish(c->call, err, &out);
	free(c);
}

static void on_saved(void *c, const struct error *err)
{
	reply(c, err, NULL);
}

void verb_rename(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct terminal *t = call_terminal(call);
	struct terminal_call *c = t ? terminal_call_new(call, t) : NULL;
	struct error err;

	if (t && edit_rename(t, name, on_saved, c, &err) < 0)
		reply(c, &err, NULL);
}

void verb_pin(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (t)
		edit_pin(t, value_bool(call->args, "pinned"), on_saved, terminal_call_new(call, t));
}

void verb_set_interface(struct call *call)
{
	struct terminal *t = call_terminal(call);
	struct terminal_call *c = t ? terminal_call_new(call, t) : NULL;
	struct error err;

	if (t && edit_interface(t, call->args, on_saved, c, &err) < 0)
		reply(c, &err, NULL);
}

static void on_kaval_answered(void *context, struct kaval_answer *answer)
{
	struct terminal_call *c = context;
	struct terminal *t = terminal_find(c->id);

	if (t)
		terminal_observe_soon(t);
	reply(c, answer->err, answer->result);
}

void verb_resize(struct call *call)
{
	const struct terminal *t = call_active_terminal(call);
	struct pack args = { 0 };

	if (!t)
		return;
	pack_str(&args, "id", terminal_id(t));
	pack_value(&args, "cols", value_get(call->args, "cols"));
	pack_value(&args, "rows", value_get(call->args, "rows"));
	kaval_call(VERB_PTY_RESIZE, &args, KAVAL_MS, on_kaval_answered, terminal_call_new(call, t));
}

void verb_detach(struct call *call)
{
	const struct terminal *t = call_active_terminal(call);

	if (t)
		kaval_call_on(VERB_PTY_DETACH, terminal_id(t), KAVAL_MS, on_kaval_answered,
		              terminal_call_new(call, t));
}

static void acknowledge(void *call, struct kaval_answer *answer UNUSED)
{
	AUTO(pack_free) struct pack out = { 0 };
	struct terminal *t = call_terminal(call);

	if (!t)
		return;
	lifecycle_acknowledge(t);
	pack_str(&out, "state", record_state_name(terminal_record(t)));
	call_reply(call, &out);
}

/* A viewer can learn of the end before padi does. kaval answers the sync after it has told padi. */
void verb_acknowledge(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (t)
		kaval_sync(terminal_id(t), acknowledge, call);
}

static void on_killed(void *context, const struct error *err)
{
	AUTO(freep) struct terminal_call *c = context;
	AUTO(pack_free) struct pack out = { 0 };

	if (err && err->kind != ERR_PENDING) {
		call_error(c->call, err);
		return;
	}
	pack_str(&out, "id", c->id);
	pack_int(&out, "pid", c->pid);
	if (err)
		pack_str(&out, "warning", err->message);
	call_reply(c->call, &out);
}

void verb_kill(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (t)
		hangup_terminal(t, HANGUP_KILL, on_killed, terminal_call_new(call, t));
}
