#include "padi/terminal/checkpoint.h"

#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/record_sync.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

enum { AGENT_READING_MS = 2000, POLL_MS = 10 };

struct checkpoint {
	char id[ID_SIZE];
	int64_t deadline_ms; /* for an agent to be identified */
	bool has_refreshed;
	struct timer timer;
	job_done *done;
	void *context;
};

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct checkpoint *c = context;

	timer_free(&c->timer);
	c->done(c->context, err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct checkpoint *c = context;
	const struct terminal *t = terminal_find(c->id);

	if (t && !err && (terminal_is_active(t) || ended_last_screen(t) == LAST_SCREEN_UNSAVED))
		screen_save_last(t, finish, c);
	else
		finish(c, err);
}

/* Wait for the agent sensor first, or the record would miss an agent that is still being
 * identified, or a conversation that has only just begun. */
static void save_record(void *context)
{
	struct checkpoint *c = context;
	struct terminal *t = terminal_find(c->id);

	if (!t) {
		finish(c, NULL);
		return;
	}
	if (!c->has_refreshed)
		agent_watch_refresh(t->observed.agent);
	c->has_refreshed = true;
	terminal_observe(t);
	if ((agent_watch_is_pending(t->observed.agent) ||
	     agent_watch_is_refreshing(t->observed.agent)) &&
	    clock_now_ms() < c->deadline_ms) {
		timer_start(&c->timer, POLL_MS);
		return;
	}
	record_sync(t, true);
	record_store_save(&t->record, on_recorded, c);
}

void checkpoint_terminal(const char *id, job_done *done, void *context)
{
	struct checkpoint *c = xcalloc(1, sizeof *c);

	*c = (struct checkpoint){ .deadline_ms = clock_now_ms() + AGENT_READING_MS,
		                  .done = done,
		                  .context = context };
	id_copy(c->id, id);
	timer_init(&c->timer, save_record, c);
	timer_start(&c->timer, 0);
}
