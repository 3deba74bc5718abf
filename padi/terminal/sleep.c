#include "padi/terminal/sleep.h"

#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/conversation_sync.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/lifecycle.h"
#include "padi/terminal/save_before_hangup.h"

enum { POLL_MS = 5 };

struct sleep_request {
	char id[ID_SIZE];
	struct timer timer;
	terminal_done *done;
	void *context;
};

static void finish(void *context, const struct error *err)
{
	AUTO(freep) struct sleep_request *s = context;
	const struct terminal *t = terminal_find(s->id);
	struct error gone;

	timer_free(&s->timer);
	error_set(&gone, ERR_GONE, "terminal %.8s has been removed", s->id);
	s->done(s->context, t, t ? err : &gone);
}

static void await_conversation_copy(void *context)
{
	struct sleep_request *s = context;
	const struct terminal *t = terminal_find(s->id);

	if (t && conversation_sync_is_busy(t))
		timer_start(&s->timer, POLL_MS);
	else
		finish(s, NULL);
}

static void on_asleep(void *s, const struct error *err)
{
	if (err)
		finish(s, err);
	else
		await_conversation_copy(s);
}

static void on_hung_up(void *context, const struct error *err)
{
	struct sleep_request *s = context;
	struct terminal *t = terminal_find(s->id);
	struct error exited;

	if (!t || (err && err->kind != ERR_PENDING)) {
		finish(s, err);
	} else if (terminal_state(t) == LIFE_EXITED) {
		error_set(&exited, ERR_NOT_ACTIVE, "terminal %.8s has exited", s->id);
		finish(s, &exited);
	} else if (terminal_state(t) == LIFE_PARKED) {
		lifecycle_sleep_parked(t, on_asleep, s);
	} else {
		on_asleep(s, NULL);
	}
}

static void on_flushed(void *context, const struct error *err)
{
	struct sleep_request *s = context;
	struct terminal *t = terminal_find(s->id);

	if (t && !err)
		hangup_terminal(t, HANGUP_SLEEP, on_hung_up, s);
	else
		finish(s, err);
}

static void on_saved(void *s, const struct error *err)
{
	if (err)
		finish(s, err);
	else
		record_store_flush(on_flushed, s);
}

static void on_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct sleep_request *s = context;

	save_before_hangup(s->id, on_saved, s);
}

void sleep_terminal(const struct terminal *t, terminal_done *done, void *context)
{
	struct sleep_request *s = xcalloc(1, sizeof *s);

	*s = (struct sleep_request){ .done = done, .context = context };
	id_copy(s->id, terminal_id(t));
	timer_init(&s->timer, await_conversation_copy, s);
	kaval_sync(s->id, on_synced, s);
}
