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
	AUTO(freep) struct checkpoint *s = context;

	timer_free(&s->timer);
	s->done(s->context, err);
}

static void on_recorded(void *context, const struct error *err)
{
	struct checkpoint *s = context;
	const struct terminal *t = terminal_find(s->id);

	if (t && !err && (terminal_is_active(t) || ended_last_screen(t) == LAST_SCREEN_UNSAVED))
		screen_save_last(t, finish, s);
	else
		finish(s, err);
}

/* An agent that is still being identified would be lost, and so would a conversation that it has
 * only just begun or turned to. */
static void save_record(void *context)
{
	struct checkpoint *s = context;
	struct terminal *t = terminal_find(s->id);

	if (!t) {
		finish(s, NULL);
		return;
	}
	if (!s->has_refreshed)
		agent_watch_refresh(t->observed.agent);
	s->has_refreshed = true;
	terminal_observe(t);
	if ((agent_watch_is_pending(t->observed.agent) ||
	     agent_watch_is_refreshing(t->observed.agent)) &&
	    clock_now_ms() < s->deadline_ms) {
		timer_start(&s->timer, POLL_MS);
		return;
	}
	record_sync(t, true);
	record_store_save(&t->record, on_recorded, s);
}

void checkpoint_terminal(const char *id, job_done *done, void *context)
{
	struct checkpoint *s = xcalloc(1, sizeof *s);

	*s = (struct checkpoint){ .deadline_ms = clock_now_ms() + AGENT_READING_MS,
		                  .done = done,
		                  .context = context };
	id_copy(s->id, id);
	timer_init(&s->timer, save_record, s);
	timer_start(&s->timer, 0);
}
