#include "padi/watch/events.h"

#include "padi/link/kaval.h"
#include "padi/watch/changes.h"
#include "padi/watch/outbox.h"
#include "padi/watch/reader.h"
#include "padi/watch/supervision.h"
#include "proto/lib/clock.h"

enum { SETTLE_MAX_MS = 3000, SETTLE_LOOK_MS = 10, UNLISTED_LOOK_MS = 50 };

struct settling {
	struct call *call;
	verb_handler *then;
	int64_t deadline_ms;
	struct timer timer;
};

static void on_due(void *context);

static void look_again(struct reported_state *s, int64_t due_ms)
{
	if (due_ms == INT64_MAX || TAILQ_EMPTY(&queues)) {
		timer_free(&s->timer);
		return;
	}
	if (!s->timer.event)
		timer_init(&s->timer, on_due, s);
	timer_start(&s->timer, due_ms - clock_now_ms());
}

static void look(struct reported_state *s, const struct terminal *t)
{
	int64_t due_ms = INT64_MAX;
	struct queue *q;

	if (t && terminal_state(t) == LIFE_STARTING)
		return;
	/* If the records were lost, kaval may yet list it. */
	if (!t && s->episode_is_old && !kaval_is_settled()) {
		look_again(s, clock_now_ms() + UNLISTED_LOOK_MS);
		return;
	}
	unsigned news = reported_state_update(s, t, &due_ms);
	TAILQ_FOREACH(q, &queues, entry) {
		if (q->filter.subject == SUBJECT_CHANGES)
			changes_look(q, s, t, news, &due_ms);
		else
			supervision_look(q, s, news, &due_ms);
	}
	if (t)
		look_again(s, due_ms);
	else
		reported_state_drop(s);
}

static void on_due(void *context)
{
	struct reported_state *s = context;

	look(s, terminal_find(s->id));
}

static struct reported_state *reported_state_of(const struct terminal *t)
{
	struct reported_state *s = reported_state_find(terminal_id(t));

	if (!s && terminal_state(t) != LIFE_STARTING) {
		s = reported_state_new(terminal_id(t));
		reported_state_touch(s);
	}
	return s;
}

static void on_changed(const char *id)
{
	const struct terminal *t = terminal_find(id);
	struct reported_state *s = t ? reported_state_of(t) : reported_state_find(id);

	if (s)
		look(s, t);
}

static void forget(const char *id)
{
	struct reported_state *s = reported_state_find(id);

	if (terminal_find(id))
		return;
	if (s) {
		s->episode_is_old = false; /* it was removed on purpose, so do not wait for kaval */
		look(s, NULL);
	}
	queues_redact(id);
}

static void forget_all_removed(void)
{
	const struct queue *q;
	const struct logged *e;

	TAILQ_FOREACH(q, &queues, entry)
		TAILQ_FOREACH(e, &q->events, entry)
			if (!e->is_redacted && !reported_state_find(e->id))
				queues_redact(e->id);
}

void events_purge(const struct strv *ids, bool all_removed, job_done *done)
{
	for (size_t i = 0; i < ids->count; i++)
		forget(ids->items[i]);
	if (all_removed)
		forget_all_removed();
	outbox_compact(done, NULL);
}

void events_look_at_all(void)
{
	struct reported_state *s, *next;
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		reported_state_of(t);
	TAILQ_FOREACH_SAFE(s, &reported_states, entry, next)
		on_due(s);
}

static bool is_settled(enum verb_id verb)
{
	const struct filter changes = { .subject = SUBJECT_CHANGES };
	const struct reported_state *s;
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (reported_state_is_early(t))
			return false;
	if (verb == VERB_WATCH_CHANGES && queue_find_feed(&changes))
		TAILQ_FOREACH(s, &reported_states, entry)
			if (s->shown_is_old)
				return false;
	return true;
}

static void try_settling(void *context)
{
	struct settling *w = context;
	struct call *call = w->call;
	verb_handler *then = w->then;

	if (call->client && !is_settled(call->verb) && clock_now_ms() < w->deadline_ms) {
		timer_start(&w->timer, SETTLE_LOOK_MS);
		return;
	}
	timer_free(&w->timer);
	free(w);
	if (!call->client) {
		call_reply(call, NULL);
		return;
	}
	events_look_at_all();
	then(call);
}

void events_settle(struct call *call, verb_handler *then)
{
	struct settling *w = xcalloc(1, sizeof *w);

	*w = (struct settling){ call, then, clock_now_ms() + SETTLE_MAX_MS, { 0 } };
	timer_init(&w->timer, try_settling, w);
	try_settling(w);
}

void events_start(const char *machine_folder)
{
	static const struct watch_db_reader reader = { queue_load, queue_load_event,
		                                       reported_state_load };
	struct reported_state *s;

	outbox_start();
	queues_loaded(watch_db_load(machine_folder, &reader));
	/* The others are looked at as their sensors report. */
	TAILQ_FOREACH(s, &reported_states, entry)
		if (!terminal_find(s->id))
			look_again(s, clock_now_ms());
	terminals_follow(on_changed);
}

void events_dismiss(void)
{
	struct error err;

	error_set(&err, ERR_STOPPED, "the daemons have been stopped");
	readers_fail(NULL, &err);
}

void events_stop(void)
{
	outbox_stop();
}
