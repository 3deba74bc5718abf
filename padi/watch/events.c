#include "padi/watch/events.h"

#include "padi/connections/kaval.h"
#include "padi/turns/turns.h"
#include "padi/watch/agent_events.h"
#include "padi/watch/change_feed.h"
#include "padi/watch/queue_reader.h"
#include "padi/watch/writeback.h"
#include "proto/lib/clock.h"

enum { DEFER_MAX_MS = 3000, DEFER_POLL_MS = 10, LISTING_POLL_MS = 50 };

struct deferred_call {
	struct call *call;
	verb_handler *then;
	int64_t deadline_ms;
	struct timer timer;
};

static loop_fn update;

static void schedule_update(struct reported_state *s, int64_t due_ms)
{
	s->timer.fn = update;
	s->timer.context = s;
	if (due_ms == INT64_MAX || TAILQ_EMPTY(&queues))
		timer_free(&s->timer);
	else
		timer_start(&s->timer, due_ms - clock_now_ms());
}

/* Frees the reported state if its terminal has been removed. */
static void update(void *context)
{
	struct reported_state *s = context;
	const struct terminal *t = terminal_find(s->id);
	int64_t due_ms = INT64_MAX;
	struct queue *q;

	if (t && terminal_state(t) == LIFE_STARTING)
		return;
	/* If the records were lost, kaval may yet list the terminal. */
	if (!t && s->period_is_loaded && !kaval_is_settled()) {
		schedule_update(s, clock_now_ms() + LISTING_POLL_MS);
		return;
	}
	unsigned delta = reported_state_update(s, t, &due_ms);
	TAILQ_FOREACH(q, &queues, entry) {
		if (q->filter.kind == FILTER_CHANGES)
			change_feed_update(q, s, t, delta, &due_ms);
		else
			agent_events_update(q, s, delta, &due_ms);
	}
	if (t)
		schedule_update(s, due_ms);
	else
		reported_state_drop(s);
}

static struct reported_state *find_or_add(const char *id, const struct terminal *t)
{
	struct reported_state *s = reported_state_find(id);

	if (!s && t && terminal_state(t) != LIFE_STARTING) {
		s = reported_state_new(id);
		reported_state_mark_dirty(s);
	}
	return s;
}

static void on_terminal_changed(const char *id)
{
	struct reported_state *s = find_or_add(id, terminal_find(id));

	if (s)
		update(s);
}

static void purge_terminal(const char *id)
{
	struct reported_state *s = reported_state_find(id);

	if (terminal_find(id))
		return;
	if (s) {
		s->period_is_loaded = false; /* it was removed on purpose: do not wait for kaval */
		update(s);
	}
	queues_redact(id);
}

void events_purge(const struct strv *ids, bool all_removed, job_done *done)
{
	const struct queue *q;
	const struct queued_event *e;

	for (size_t i = 0; i < ids->count; i++)
		purge_terminal(ids->items[i]);
	if (all_removed)
		TAILQ_FOREACH(q, &queues, entry)
			TAILQ_FOREACH(e, &q->events, entry)
				if (!e->is_redacted && !reported_state_find(e->id))
					queues_redact(e->id);
	writeback_compact(done);
}

void events_update_all(void)
{
	struct reported_state *s, *next;
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		find_or_add(terminal_id(t), t);
	TAILQ_FOREACH_SAFE(s, &reported_states, entry, next)
		update(s);
}

static bool states_are_current(enum verb_id verb)
{
	const struct reported_state *s;
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (reported_state_awaits_sensors(t) || turns_is_catching_up(tracker_of(t)))
			return false;
	if (verb == VERB_WATCH_CHANGES &&
	    queue_find_feed(&(struct filter){ .kind = FILTER_CHANGES }))
		TAILQ_FOREACH(s, &reported_states, entry)
			if (s->feed_is_loaded)
				return false;
	return true;
}

static void poll_deferred(void *context)
{
	struct deferred_call *d = context;

	if (!d->call->client) {
		call_reply(d->call, NULL);
	} else if (states_are_current(d->call->verb) || clock_now_ms() >= d->deadline_ms) {
		events_update_all();
		d->then(d->call);
	} else {
		timer_start(&d->timer, DEFER_POLL_MS);
		return;
	}
	timer_free(&d->timer);
	free(d);
}

void events_when_current(struct call *call, verb_handler *then)
{
	struct deferred_call *d = xcalloc(1, sizeof *d);

	*d = (struct deferred_call){ call, then, clock_now_ms() + DEFER_MAX_MS,
		                     .timer = { .fn = poll_deferred, .context = d } };
	poll_deferred(d);
}

static void collect_changes(struct watch_db_batch *b)
{
	queues_save(b);
	if (!TAILQ_EMPTY(&queues))
		reported_states_save(b);
}

void events_start(void)
{
	static const struct watch_db_loader loader = { queue_load, queue_load_event,
		                                       reported_state_load };
	struct reported_state *s;

	writeback_init(queue_readers_serve, collect_changes);
	int64_t last_seq = watch_db_load(&loader);
	/* Terminals that still exist are updated when their sensors report. */
	TAILQ_FOREACH(s, &reported_states, entry)
		if (!terminal_find(s->id))
			schedule_update(s, clock_now_ms());
	terminals_follow(on_terminal_changed);
	queues_start(last_seq);
}
