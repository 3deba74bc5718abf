#include "padi/watch/events.h"

#include "padi/link/kaval.h"
#include "padi/watch/changes.h"
#include "padi/watch/feeds.h"
#include "padi/watch/outbox.h"
#include "padi/watch/reader.h"
#include "padi/watch/supervision.h"
#include "proto/base/clock.h"

enum { SETTLE_MAX_MS = 3000, SETTLE_LOOK_MS = 10, UNLISTED_LOOK_MS = 50 };

struct settling {
	struct call *call;
	verb_handler *then;
	int64_t deadline_ms;
	struct watch timer;
};

static void on_due(void *context);

static void look_again(struct sighting *s, int64_t due_ms)
{
	if (due_ms == INT64_MAX || TAILQ_EMPTY(&queues)) {
		watch_free(&s->timer);
		return;
	}
	if (!s->timer.event)
		timer_init(&s->timer, on_due, s);
	timer_start(&s->timer, due_ms - clock_now_ms());
}

static void look(struct sighting *s, const struct member *m)
{
	int64_t due_ms = INT64_MAX;
	struct queue *q;

	if (m && m->record.life.state == LIFE_STARTING)
		return;
	/* If the records were lost, kaval may yet list it. */
	if (!m && s->episode_is_old && !kaval_is_settled()) {
		look_again(s, clock_now_ms() + UNLISTED_LOOK_MS);
		return;
	}
	unsigned news = sighting_update(s, m, &due_ms);
	TAILQ_FOREACH(q, &queues, entry) {
		if (q->filter.subject == SUBJECT_CHANGES)
			changes_look(q, s, m, news, &due_ms);
		else
			supervision_look(q, s, news, &due_ms);
	}
	if (m)
		look_again(s, due_ms);
	else
		sighting_drop(s);
}

static void on_due(void *context)
{
	struct sighting *s = context;

	look(s, fleet_find(s->id));
}

static struct sighting *sighting_of(const struct member *m)
{
	struct sighting *s = sighting_find(m->record.id);

	if (!s && m->record.life.state != LIFE_STARTING) {
		s = sighting_new(m->record.id);
		sighting_touch(s);
	}
	return s;
}

static void on_changed(const char *id)
{
	const struct member *m = fleet_find(id);
	struct sighting *s = m ? sighting_of(m) : sighting_find(id);

	if (s)
		look(s, m);
}

void events_forget(const char *id)
{
	struct sighting *s = sighting_find(id);

	if (fleet_find(id))
		return;
	if (s) {
		s->episode_is_old = false; /* it was removed on purpose, so do not wait for kaval */
		look(s, NULL);
	}
	queues_redact(id);
}

void events_forget_old(void)
{
	const struct queue *q;
	const struct logged *e;

	TAILQ_FOREACH(q, &queues, entry)
		TAILQ_FOREACH(e, &q->events, entry)
			if (!e->is_redacted && !sighting_find(e->id))
				queues_redact(e->id);
}

void events_look_at_all(void)
{
	struct sighting *s, *next;
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		sighting_of(m);
	TAILQ_FOREACH_SAFE(s, &sightings, entry, next)
		on_due(s);
}

static bool is_settled(enum verb_id verb)
{
	const struct filter changes = { .subject = SUBJECT_CHANGES };
	const struct sighting *s;
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (sighting_is_early(m))
			return false;
	if (verb == VERB_WATCH_CHANGES && queue_find_feed(&changes))
		TAILQ_FOREACH(s, &sightings, entry)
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
	watch_free(&w->timer);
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
	static const struct journal_reader reader = { queue_load, queue_load_event, sighting_load };
	struct sighting *s;

	outbox_start();
	queues_loaded(journal_load(machine_folder, &reader));
	feeds_start();
	/* The others are looked at as their sensors report. */
	TAILQ_FOREACH(s, &sightings, entry)
		if (!fleet_find(s->id))
			look_again(s, clock_now_ms());
	fleet_follow(on_changed);
}

void events_dismiss(void)
{
	struct error err;

	error_set(&err, "stopped", "the daemons have been stopped");
	readers_fail(NULL, &err);
}

void events_stop(void)
{
	outbox_stop();
}
