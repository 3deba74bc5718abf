#include "padi/pulse.h"

#include "padi/restore/history.h"
#include "padi/restore/track.h"
#include "proto/base/clock.h"

static void on_pulse(void *context)
{
	struct member *m = context;
	char id[ID_SIZE];

	if (m->record.life.state == LIFE_STARTING)
		return;
	fleet_observe(m);
	if (m->observed.busy && m->store) {
		port_watch_stir(m->observed.ports);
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
