#include "padi/watch/change_feed.h"

#include "padi/connections/kaval.h"
#include "padi/watch/record_digest.h"
#include "proto/lib/clock.h"

/* Rate limits for each terminal: on changes of its title alone, and on other changes. */
enum { TITLE_GAP_MS = 5000, TITLE_BURST = 3, RECORD_GAP_MS = 500, RECORD_BURST = 20 };
enum { SENSORS_WAIT_MS = 5000, SENSORS_POLL_MS = 50 };

static bool is_live(const struct terminal *t)
{
	return terminal_is_active(t) && terminal_observed(t)->busy;
}

static void report_terminal(struct queue *q, const struct terminal *t,
                            const struct snapshot *snapshot)
{
	struct pack event = queue_begin_event("terminal");

	pack_bool(&event, "live", is_live(t));
	terminal_describe(t, &event);
	queue_append(q, &event, snapshot);
}

/* Append an `activity` or a `removed` event. */
static void report_brief(struct queue *q, struct reported_state *s, const char *kind)
{
	struct pack event = queue_begin_event(kind);

	pack_str(&event, "id", s->id);
	if (s->name)
		pack_str(&event, "name", s->name);
	if (streq(kind, "activity"))
		pack_bool(&event, "activity", s->feed.is_live);
	queue_append(q, &event, NULL);
	reported_state_mark_dirty(s);
}

/* A new padi's sensors start out empty, which must not be reported as a change. */
static bool awaits_sensors(struct reported_state *s, const struct terminal *t,
                           struct record_digest now, int64_t *due_ms)
{
	bool may_differ = now.is_pending && now.record_hash != s->feed.record_hash;
	int64_t now_ms = clock_now_ms();

	if (!s->sensor_deadline_ms)
		s->sensor_deadline_ms = now_ms + SENSORS_WAIT_MS;
	if (!(may_differ || reported_state_awaits_sensors(t)) ||
	    (now_ms >= s->sensor_deadline_ms && kaval_is_settled()))
		return false;
	*due_ms = MIN(*due_ms, now_ms + SENSORS_POLL_MS);
	return true;
}

/* An agent's change of state, and a terminal's end, are never delayed. */
static void update_record(struct queue *q, struct reported_state *s, const struct terminal *t,
                          unsigned delta, int64_t *due_ms)
{
	struct record_digest now = record_digest_of(t);
	int64_t now_ms = clock_now_ms();
	bool is_urgent = delta & (DELTA_NEW_PERIOD | DELTA_ENDED);

	if (s->feed_is_loaded && !is_urgent && awaits_sensors(s, t, now, due_ms))
		return;
	s->feed_is_loaded = false;
	bool is_cosmetic = s->feed.is_listed && now.record_hash == s->feed.record_hash;
	if (is_cosmetic && now.title_hash == s->feed.title_hash)
		return;
	struct token_bucket *rate = is_cosmetic ? &s->title_rate : &s->record_rate;
	int64_t gap_ms = is_cosmetic ? TITLE_GAP_MS : RECORD_GAP_MS;
	int64_t allowed_ms = token_bucket_ready_at(
	        rate, ((is_cosmetic ? TITLE_BURST : RECORD_BURST) - 1) * gap_ms);
	if (allowed_ms > now_ms && s->feed.is_listed && !is_urgent) {
		*due_ms = MIN(*due_ms, allowed_ms);
		return;
	}
	if (!is_urgent)
		token_bucket_spend(rate, now_ms, gap_ms);
	s->feed.is_listed = true;
	s->feed.record_hash = now.record_hash;
	s->feed.title_hash = now.title_hash;
	reported_state_mark_dirty(s);
	report_terminal(q, t, NULL);
}

static void report_urgency(struct queue *q, struct reported_state *s,
                           const struct snapshot *snapshot)
{
	static const char *const NAMES[] = { "none", "awaiting", "finished", "working", "linger" };
	struct pack event = queue_begin_event("urgency");

	pack_str(&event, "id", s->id);
	pack_str(&event, "urgency", NAMES[reported_state_urgency(s)]);
	if (reported_state_urgency(s) != URGENCY_NONE)
		pack_int(&event, "since", s->period.since);
	queue_append(q, &event, snapshot);
	reported_state_mark_dirty(s);
}

void change_feed_update(struct queue *q, struct reported_state *s, const struct terminal *t,
                        unsigned delta, int64_t *due_ms)
{
	bool is_listed = t && terminal_is_listed(t);
	enum urgency urgency = reported_state_urgency(s);

	/* A terminal that has ended is reported with its exit status before it is removed. */
	if (is_listed || (t && delta & DELTA_ENDED))
		update_record(q, s, t, delta, due_ms);
	if (!is_listed)
		s->feed_is_loaded = false;
	if (s->feed.urgency != urgency || (delta & DELTA_NEW_PERIOD && urgency != URGENCY_NONE)) {
		s->feed.urgency = urgency;
		report_urgency(q, s, NULL);
	}
	if (s->feed.is_listed && !s->feed_is_loaded && s->feed.is_live != is_live(t)) {
		s->feed.is_live = is_live(t);
		report_brief(q, s, "activity");
	}
	if (s->feed.is_listed && !is_listed) {
		s->feed.is_listed = false;
		report_brief(q, s, "removed");
	}
}

void change_feed_reset(void)
{
	struct reported_state *s;

	TAILQ_FOREACH(s, &reported_states, entry) {
		const struct terminal *t = terminal_find(s->id);
		bool is_listed = t && terminal_is_listed(t);
		struct record_digest now =
		        is_listed ? record_digest_of(t) : (struct record_digest){ 0 };

		s->feed = (struct feed_state){ is_listed, is_live(t), now.record_hash,
			                       now.title_hash, reported_state_urgency(s) };
		s->feed_is_loaded = false;
		reported_state_mark_dirty(s);
	}
}

void change_feed_snapshot(struct queue *q, const struct scope *scope, bool with_urgency,
                          const struct snapshot *snapshot)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (!terminal_is_listed(t) || !scope_has(scope, terminal_id(t)))
			continue;
		report_terminal(q, t, snapshot);

		struct reported_state *s =
		        with_urgency ? reported_state_find(terminal_id(t)) : NULL;
		if (s && reported_state_urgency(s) != URGENCY_NONE)
			report_urgency(q, s, snapshot);
	}
}
