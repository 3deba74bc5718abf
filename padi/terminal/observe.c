#include "padi/terminal/observe.h"

#include "padi/link/kaval.h"
#include "padi/terminal/record_sync.h"
#include "padi/terminal/screen_save.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/store/reader.h"

static void on_pulse(void *context)
{
	struct terminal *t = context;
	char id[ID_SIZE];

	if (t->record.life.state == LIFE_STARTING)
		return;
	terminal_observe(t);
	if (t->store && t->observed.agent && agent_watch_wants_screen(t->observed.agent) &&
	    store_is_behind(t->store))
		kaval_call_on(VERB_PTY_SYNC, t->record.id, SYNC_MS, NULL, NULL);
	if (t->observed.busy && t->store) {
		ports_note_output();
		timer_ensure(&t->pulse, t->store->ring.last_monotonic_ms + OBSERVED_QUIET_MS -
		                                clock_now_ms() + 1);
	}
	int64_t again_ms = track_terminal(t, false);
	if (again_ms)
		timer_ensure(&t->pulse, again_ms);
	history_notice(t);
	id_copy(id, t->record.id);
	terminal_changed(id);
}

void pulse_start(struct terminal *t)
{
	timer_init(&t->pulse, on_pulse, t);
	terminal_observe_soon(t);
}

void terminal_observe_soon(void *terminal)
{
	timer_start(&((struct terminal *)terminal)->pulse, 0);
}

void pulse_hear(value *news)
{
	value *ids = value_get(news, "ids");

	for (size_t i = 0; i < value_count(ids); i++) {
		AUTO(freep) char *id = value_strdup(value_at(ids, i), NULL);
		struct terminal *t = id ? terminal_find(id) : NULL;

		if (t)
			terminal_observe_soon(t);
	}
}
