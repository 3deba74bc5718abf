/* The small verbs that change a terminal. */
#include "padi/authored/interface.h"
#include "padi/authored/ledger.h"
#include "padi/ended.h"
#include "padi/kill.h"
#include "padi/link/kaval.h"
#include "padi/pulse.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/name.h"
#include "proto/base/clock.h"

enum { ANSWER_MS = 8000 };

struct pending {
	struct call *call;
	char id[ID_SIZE];
	char *old_name;
	bool was_pinned;
	struct buf old_interface;
};

static struct pending *pending_new(struct call *call, const struct member *m)
{
	struct pending *p = xcalloc(1, sizeof *p);

	*p = (struct pending){ .call = call,
		               .old_name = xstrdup(m->record.name),
		               .was_pinned = m->record.pinned };
	id_copy(p->id, m->record.id);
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
	struct member *m = fleet_find(p->id);

	if (err && m)
		name_take(m, p->old_name && !fleet_find_name(p->old_name) ? p->old_name : NULL);
	pending_finish(p, err, NULL);
}

void verb_rename(struct call *call)
{
	AUTO(freep) char *name = value_strdup(call->args, "name");
	struct member *m = call_member(call);
	struct error err;

	if (!m)
		return;
	if (name_check(name, m, false, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct pending *p = pending_new(call, m);
	name_take(m, name);
	ledger_save(&m->record, on_renamed, p);
	pulse_stir(m);
}

static void on_pinned(void *context, const struct error *err)
{
	struct pending *p = context;
	struct member *m = fleet_find(p->id);

	if (err && m)
		m->record.pinned = p->was_pinned;
	ended_schedule_expiry();
	pending_finish(p, err, NULL);
}

void verb_pin(struct call *call)
{
	struct member *m = call_member(call);

	if (!m)
		return;
	struct pending *p = pending_new(call, m);
	m->record.pinned = value_bool(call->args, "pinned");
	ledger_save(&m->record, on_pinned, p);
	pulse_stir(m);
}

static void on_interface_saved(void *context, const struct error *err)
{
	struct pending *p = context;
	struct member *m = fleet_find(p->id);

	if (err && m) {
		buf_free(&m->record.interface);
		m->record.interface = p->old_interface;
		p->old_interface = (struct buf){ 0 };
		pulse_stir(m);
	}
	pending_finish(p, err, NULL);
}

void verb_set_interface(struct call *call)
{
	struct member *m = call_member(call);
	int64_t seen_at = value_bool(call->args, "seen") ? clock_epoch_ms() : 0;
	struct error err;

	if (!m)
		return;
	struct pending *p = pending_new(call, m);
	buf_add(&p->old_interface, m->record.interface.ptr, m->record.interface.len);
	if (interface_update(&m->record.interface, call->args, seen_at, &err) < 0) {
		pending_finish(p, &err, NULL);
		return;
	}
	ledger_save(&m->record, on_interface_saved, p);
	pulse_stir(m);
}

static void on_answer(void *context, struct kaval_answer *answer)
{
	struct member *m = fleet_find(((struct pending *)context)->id);

	if (m)
		pulse_stir(m);
	pending_finish(context, answer->err, answer->result);
}

void verb_resize(struct call *call)
{
	const struct member *m = call_active_member(call);
	struct pack args = { 0 };

	if (!m)
		return;
	pack_str(&args, "id", m->record.id);
	pack_value(&args, "cols", value_get(call->args, "cols"));
	pack_value(&args, "rows", value_get(call->args, "rows"));
	kaval_call(VERB_PTY_RESIZE, &args, ANSWER_MS, on_answer, pending_new(call, m));
}

void verb_detach(struct call *call)
{
	const struct member *m = call_active_member(call);

	if (m)
		kaval_call_on(VERB_PTY_DETACH, m->record.id, ANSWER_MS, on_answer,
		              pending_new(call, m));
}

static void on_caught_up(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	struct member *m = call_member(call);

	if (!m)
		return;
	AUTO(pack_free) struct pack out = { 0 };
	ended_acknowledge(m);
	pack_str(&out, "state", record_state_name(&m->record));
	call_reply(call, &out);
}

/* A viewer can hear of the end before we do. kaval's answer comes after that news. */
void verb_acknowledge(struct call *call)
{
	const struct member *m = call_member(call);

	if (m)
		kaval_call_on(VERB_PTY_SYNC, m->record.id, SYNC_MS, on_caught_up, call);
}

static void on_killed(void *context, const char *id, int32_t pid, const struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	pack_str(&out, "id", id);
	pack_int(&out, "pid", pid);
	if (err && !streq(err->kind, "pending")) {
		call_error(context, err);
		return;
	}
	if (err)
		pack_str(&out, "warning", err->message);
	call_reply(context, &out);
}

void verb_kill(struct call *call)
{
	const struct member *m = call_member(call);

	if (m)
		kill_terminal(m, on_killed, call);
}
