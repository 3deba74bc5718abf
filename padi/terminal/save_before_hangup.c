#include "padi/terminal/save_before_hangup.h"

#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/program_resume.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

enum { AGENT_READING_MS = 2000, POLL_MS = 10 };

struct hangup_save {
	char id[ID_SIZE];
	int64_t deadline_ms; /* for an agent to be identified */
	bool has_refreshed;
	struct timer timer;
	job_done *done;
	void *context;
};

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct hangup_save *c = context;

	timer_free(&c->timer);
	c->done(c->context, err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct hangup_save *c = context;
	const struct terminal *t = terminal_find(c->id);

	if (t && !err && (terminal_is_active(t) || ended_last_screen(t) == LAST_SCREEN_UNSAVED))
		screen_save_last(t, finish, c);
	else
		finish(c, err);
}

/* Wait for the sensors first, or the record would miss an agent that is still being identified, a
 * conversation that has only just begun, or a program's last report. */
static void save_record(void *context)
{
	struct hangup_save *c = context;
	struct terminal *t = terminal_find(c->id);

	if (!t) {
		finish(c, NULL);
		return;
	}
	if (!c->has_refreshed)
		agent_watch_refresh(t->observed.agent);
	c->has_refreshed = true;
	terminal_observe(t);
	if ((program_resume_is_pending(t) || agent_watch_is_pending(t->observed.agent) ||
	     agent_watch_is_refreshing(t->observed.agent)) &&
	    clock_now_ms() < c->deadline_ms) {
		timer_start(&c->timer, POLL_MS);
		return;
	}
	resume_state_update(t, true);
	program_resume_update(t, true);
	record_store_save(&t->record, on_recorded, c);
}

void save_before_hangup(const char *id, job_done *done, void *context)
{
	struct hangup_save *c = xcalloc(1, sizeof *c);

	*c = (struct hangup_save){ .deadline_ms = clock_now_ms() + AGENT_READING_MS,
		                   .done = done,
		                   .context = context };
	id_copy(c->id, id);
	timer_init(&c->timer, save_record, c);
	timer_start(&c->timer, 0);
}
