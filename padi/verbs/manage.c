/* The small verbs that change a terminal. */
#include "padi/db/interface.h"
#include "padi/db/record_store.h"
#include "padi/link/kaval.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/kill.h"
#include "padi/terminal/observe.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/name.h"
#include "proto/lib/clock.h"

enum { ANSWER_MS = 8000 };

struct pending {
	struct call *call;
	char id[ID_SIZE];
	char *old_name;
	bool was_pinned;
	struct buf old_interface;
};

static struct pending *pending_new(struct call *call, const struct terminal *t)
{
	struct pending *p = xcalloc(1, sizeof *p);

	*p = (struct pending){ .call = call,
		               .old_name = xstrdup(t->record.name),
		               .was_pinned = t->record.pinned };
	id_copy(p->id, t->record.id);
	return p;
}

/* The answer is the id, the arguments that were applied, and what kaval counted. */
static void pending_finish(struct pending *p, const struct error *err, value *result)
{
	static const char *const ECHOED[] = { "name", "cols", "rows", "pinned" };
	AUTO(pack_free) struct pack out = { 0 };

	pack_str(&out, "id", p->id);
	for (size_t i = 0; i < COUNT(ECHOED); i++)
		pack_value(&out, ECHOED[i], value_get(p->call->args, ECHOED[i]));
	pack_value(&out, "viewers", value_get(result, "viewers"));
	if (err)
		call_error(p->call, err);
	else
		call_reply(p->call, &out);
	free(p->old_name);
	buf_free(&p->old_interface);
	free(p);
}

static void on_renamed(void *context, const struct error *err)
{
	struct pending *p = context;
	struct terminal *t = terminal_find(p->id);

	if (err && t)
		name_take(t, p->old_name && !terminal_find_name(p->old_name) ? p->old_name : NULL);
	pending_finish(p, err, NULL);
}

void verb_rename(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct terminal *t = call_terminal(call);
	struct error err;

	if (!t)
		return;
	if (name_check(name, t, false, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct pending *p = pending_new(call, t);
	name_take(t, name);
	record_store_save(&t->record, on_renamed, p);
	terminal_observe_soon(t);
}

static void on_pinned(void *context, const struct error *err)
{
	struct pending *p = context;
	struct terminal *t = terminal_find(p->id);

	if (err && t)
		t->record.pinned = p->was_pinned;
	ended_schedule_expiry();
	pending_finish(p, err, NULL);
}

void verb_pin(struct call *call)
{
	struct terminal *t = call_terminal(call);

	if (!t)
		return;
	struct pending *p = pending_new(call, t);
	t->record.pinned = value_bool(call->args, "pinned");
	record_store_save(&t->record, on_pinned, p);
	terminal_observe_soon(t);
}

static void on_interface_saved(void *context, const struct error *err)
{
	struct pending *p = context;
	struct terminal *t = terminal_find(p->id);

	if (err && t) {
		buf_free(&t->record.interface);
		t->record.interface = p->old_interface;
		p->old_interface = (struct buf){ 0 };
		terminal_observe_soon(t);
	}
	pending_finish(p, err, NULL);
}

void verb_set_interface(struct call *call)
{
	struct terminal *t = call_terminal(call);
	int64_t seen_at = value_bool(call->args, "seen") ? clock_epoch_ms() : 0;
	struct error err;

	if (!t)
		return;
	struct pending *p = pending_new(call, t);
	buf_add(&p->old_interface, t->record.interface.ptr, t->record.interface.len);
	if (interface_update(&t->record.interface, call->args, seen_at, &err) < 0) {
		pending_finish(p, &err, NULL);
		return;
	}
	record_store_save(&t->record, on_interface_saved, p);
	terminal_observe_soon(t);
}

static void on_answer(void *context, struct kaval_answer *answer)
{
	struct terminal *t = terminal_find(((struct pending *)context)->id);

	if (t)
		terminal_observe_soon(t);
	pending_finish(context, answer->err, answer->result);
}

void verb_resize(struct call *call)
{
	const struct terminal *t = call_active_terminal(call);
	struct pack args = { 0 };

	if (!t)
		return;
	pack_str(&args, "id", t->record.id);
	pack_value(&args, "cols", value_get(call->args, "cols"));
	pack_value(&args, "rows", value_get(call->args, "rows"));
	kaval_call(VERB_PTY_RESIZE, &args, ANSWER_MS, on_answer, pending_new(call, t));
}

void verb_detach(struct call *call)
{
	const struct terminal *t = call_active_terminal(call);

	if (t)
		kaval_call_on(VERB_PTY_DETACH, t->record.id, ANSWER_MS, on_answer,
		              pending_new(call, t));
}

static void on_caught_up(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	struct terminal *t = call_terminal(call);

	if (!t)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	ended_acknowledge(t);
	pack_str(&out, "state", record_state_name(&t->record));
	call_reply(call, &out);
}

/* A viewer can hear of the end before we do. kaval's answer comes after that news. */
void verb_acknowledge(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (t)
		kaval_call_on(VERB_PTY_SYNC, t->record.id, SYNC_MS, on_caught_up, call);
}

static void on_killed(void *context, const char *id, int32_t pid, const struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	pack_str(&out, "id", id);
	pack_int(&out, "pid", pid);
	if (err && err->kind != ERR_PENDING) {
		call_error(context, err);
		return;
	}
	if (err)
		pack_str(&out, "warning", err->message);
	call_reply(context, &out);
}

void verb_kill(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (t)
		kill_terminal(t, on_killed, call);
}
