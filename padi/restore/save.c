#include "padi/restore/save.h"

#include "padi/authored/ledger.h"
#include "padi/restore/history.h"
#include "padi/restore/track.h"
#include "proto/base/clock.h"

enum { AGENT_READING_MS = 2000, POLL_MS = 10 };

struct save {
	char id[ID_SIZE];
	int64_t deadline_ms; /* for an agent to be identified */
	bool has_refreshed;
	struct watch timer;
	job_done *done;
	void *context;
};

static void conclude(void *context, const struct error *err)
{
	AUTO(freep) struct save *s = context;

	watch_free(&s->timer);
	s->done(s->context, err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct save *s = context;
	const struct member *m = fleet_find(s->id);

	if (m && !err &&
	    (m->record.life.state == LIFE_ACTIVE || m->last_screen == LAST_SCREEN_UNSAVED))
		history_save(m, conclude, s);
	else
		conclude(s, err);
}

/* An agent that is still being identified would be lost, and so would a conversation that it has
 * only just begun or turned to. */
static void save_record(void *context)
{
	struct save *s = context;
	struct member *m = fleet_find(s->id);

	if (!m) {
		conclude(s, NULL);
		return;
	}
	if (!s->has_refreshed)
		agent_watch_refresh(m->observed.agent);
	s->has_refreshed = true;
	fleet_observe(m);
	if ((agent_watch_is_pending(m->observed.agent) ||
	     agent_watch_is_refreshing(m->observed.agent)) &&
	    clock_now_ms() < s->deadline_ms) {
		timer_start(&s->timer, POLL_MS);
		return;
	}
	track_terminal(m, true);
	ledger_save(&m->record, on_recorded, s);
}

void save_terminal(const struct member *m, job_done *done, void *context)
{
	struct save *s = xcalloc(1, sizeof *s);

	*s = (struct save){ .deadline_ms = clock_now_ms() + AGENT_READING_MS,
		            .done = done,
		            .context = context };
	id_copy(s->id, m->record.id);
	timer_init(&s->timer, save_record, s);
	timer_start(&s->timer, 0);
}
