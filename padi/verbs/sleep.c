/* lifecycle_sleep. The screen is saved first, as the hang-up makes programs clear it; and if that
 * fails, the terminal stays as it is. */
#include "padi/authored/ledger.h"
#include "padi/hangup.h"
#include "padi/link/kaval.h"
#include "padi/pulse.h"
#include "padi/restore/save.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"

struct lulling {
	struct call *call;
	char id[ID_SIZE];
	struct life parked; /* what it was, if it had no process to end */
};

static void conclude(void *context, const struct error *err)
{
	struct lulling *l = context;
	const struct member *m = fleet_find(l->id);
	AUTO(pack_free) struct pack out = { 0 };

	if (err) {
		call_error(l->call, err);
	} else if (!m) {
		call_fail(l->call, "gone", "terminal %.8s has been removed", l->id);
	} else {
		fleet_describe(m, &out);
		call_reply(l->call, &out);
	}
	free(l);
}

static void on_marked_sleeping(void *context, const struct error *err)
{
	struct lulling *l = context;
	struct member *m = fleet_find(l->id);

	if (err && m && m->record.life.state == LIFE_SLEEPING) {
		m->record.life = l->parked;
		pulse_stir(m);
	}
	conclude(l, err);
}

static void on_ended(void *context, struct member *m, const struct error *err)
{
	struct lulling *l = context;
	struct error exited;

	if (!m || (err && !streq(err->kind, "pending"))) {
		conclude(l, m ? err : NULL);
		return;
	}
	struct record *r = &m->record;
	if (r->life.state == LIFE_EXITED) {
		error_set(&exited, "not-active", "terminal %.8s has exited", r->id);
		conclude(l, &exited);
	} else if (r->life.state == LIFE_PARKED) {
		l->parked = r->life;
		r->life = (struct life){ LIFE_SLEEPING,
			                 .sleeping = { record_pid(r), clock_epoch_ms() } };
		pulse_stir(m);
		ledger_save(r, on_marked_sleeping, l);
	} else {
		conclude(l, NULL);
	}
}

static void on_flushed(void *context, const struct error *err)
{
	struct lulling *l = context;
	struct member *m = fleet_find(l->id);

	if (m && !err)
		hangup_terminal(m, HANGUP_SLEEP, on_ended, l);
	else
		conclude(l, m ? err : NULL);
}

static void on_saved(void *context, const struct error *err)
{
	if (err)
		on_flushed(context, err);
	else
		ledger_flush(on_flushed, context);
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct lulling *l = context;
	struct member *m = fleet_find(l->id);

	if (m)
		save_terminal(m, on_saved, l);
	else
		conclude(l, NULL);
}

void verb_sleep(struct call *call)
{
	const struct member *m = call_member(call);
	if (!m)
		return;
	struct lulling *l = xcalloc(1, sizeof *l);

	l->call = call;
	id_copy(l->id, m->record.id);
	kaval_call_on(VERB_PTY_SYNC, l->id, SYNC_MS, on_synced, l);
}
