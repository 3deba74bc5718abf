/* lifecycle_sleep. The screen is saved first, as the hang-up makes programs clear it; and if that
 * fails, the terminal stays as it is. */
#include "padi/db/record_store.h"
#include "padi/link/kaval.h"
#include "padi/terminal/checkpoint.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/observe.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"

struct lulling {
	struct call *call;
	char id[ID_SIZE];
	struct life parked; /* what it was, if it had no process to end */
};

static void conclude(void *context, const struct error *err)
{
	struct lulling *l = context;
	const struct terminal *t = terminal_find(l->id);
	AUTO(pack_free) struct pack out = { 0 };

	if (err) {
		call_error(l->call, err);
	} else if (!t) {
		call_fail(l->call, ERR_GONE, "terminal %.8s has been removed", l->id);
	} else {
		terminal_describe(t, &out);
		call_reply(l->call, &out);
	}
	free(l);
}

static void on_marked_sleeping(void *context, const struct error *err)
{
	struct lulling *l = context;
	struct terminal *t = terminal_find(l->id);

	if (err && t && t->record.life.state == LIFE_SLEEPING) {
		t->record.life = l->parked;
		terminal_observe_soon(t);
	}
	conclude(l, err);
}

static void on_ended(void *context, struct terminal *t, const struct error *err)
{
	struct lulling *l = context;
	struct error exited;

	if (!t || (err && err->kind != ERR_PENDING)) {
		conclude(l, t ? err : NULL);
		return;
	}
	struct record *r = &t->record;
	if (r->life.state == LIFE_EXITED) {
		error_set(&exited, ERR_NOT_ACTIVE, "terminal %.8s has exited", r->id);
		conclude(l, &exited);
	} else if (r->life.state == LIFE_PARKED) {
		l->parked = r->life;
		r->life = (struct life){ LIFE_SLEEPING,
			                 .sleeping = { record_pid(r), clock_epoch_ms() } };
		terminal_observe_soon(t);
		record_store_save(r, on_marked_sleeping, l);
	} else {
		conclude(l, NULL);
	}
}

static void on_flushed(void *context, const struct error *err)
{
	struct lulling *l = context;
	struct terminal *t = terminal_find(l->id);

	if (t && !err)
		hangup_terminal(t, HANGUP_SLEEP, on_ended, l);
	else
		conclude(l, t ? err : NULL);
}

static void on_saved(void *context, const struct error *err)
{
	if (err)
		on_flushed(context, err);
	else
		record_store_flush(on_flushed, context);
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct lulling *l = context;
	struct terminal *t = terminal_find(l->id);

	if (t)
		save_terminal(t, on_saved, l);
	else
		conclude(l, NULL);
}

void verb_sleep(struct call *call)
{
	const struct terminal *t = call_terminal(call);
	if (!t)
		return;
	struct lulling *l = xcalloc(1, sizeof *l);

	l->call = call;
	id_copy(l->id, t->record.id);
	kaval_call_on(VERB_PTY_SYNC, l->id, SYNC_MS, on_synced, l);
}
