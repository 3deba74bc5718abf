#include "padi/pulse.h"

#include "padi/link/kaval.h"
#include "padi/restore/history.h"
#include "padi/restore/track.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"
#include "proto/store/reader.h"

static void on_pulse(void *context)
{
	struct member *m = context;
	char id[ID_SIZE];

	if (m->record.life.state == LIFE_STARTING)
		return;
	fleet_observe(m);
	if (m->store && m->observed.agent && agent_watch_wants_screen(m->observed.agent) &&
	    store_is_behind(m->store))
		kaval_call_on(VERB_PTY_SYNC, m->record.id, SYNC_MS, NULL, NULL);
	if (m->observed.busy && m->store) {
		ports_stir();
		timer_ensure(&m->pulse, m->store->ring.last_monotonic_ms + OBSERVED_QUIET_MS -
		                                clock_now_ms() + 1);
	}
	int64_t again_ms = track_terminal(m, false);
	if (again_ms)
		timer_ensure(&m->pulse, again_ms);
	history_notice(m);
	id_copy(id, m->record.id);
	fleet_changed(id);
}

void pulse_start(struct member *m)
{
	timer_init(&m->pulse, on_pulse, m);
	pulse_stir(m);
}

void pulse_stir(void *member)
{
	timer_start(&((struct member *)member)->pulse, 0);
}

void pulse_hear(value *news)
{
	value *ids = value_get(news, "ids");

	for (size_t i = 0; i < value_count(ids); i++) {
		AUTO(freep) char *id = value_strdup(value_at(ids, i), NULL);
		struct member *m = id ? fleet_find(id) : NULL;

		if (m)
			pulse_stir(m);
	}
}
