#include "padi/watch/changes.h"

#include <stdio.h>

#include "padi/link/kaval.h"
#include "proto/lib/clock.h"

enum {
	RECORD_GAP_MS = 500,
	RECORD_BURST = 20,
	TITLE_GAP_MS = 5000,
	TITLE_BURST = 3,
	/* After a restart: the longest wait for the sensors, and how often to look. */
	SENSORS_MS = 5000,
	SENSORS_LOOK_MS = 50,
};

struct digest {
	int64_t record_hash, title_hash;
	bool is_unsettled;
};

/* Append the fields that count as a change, and note the others in *digest. path is that of map. */
static void add_stable_fields(value *map, const char *path, struct pack *out, struct digest *digest)
{
	for (size_t i = 0; i < map->via.map.size; i++) {
		value *key = &map->via.map.ptr[i].key, *v = &map->via.map.ptr[i].val;
		struct bytes name = value_bytes(key, NULL);
		char inner[64];

		snprintf(inner, sizeof inner, "%.30s%s%.*s", path, *path ? "." : "",
		         (int)MIN(name.len, 30), name.ptr);
		const struct sensor_field *field = sensor_field_find(inner);
		enum sensor_field_kind kind = field ? field->kind : 0;

		if (kind == FIELD_PLACEHOLDER)
			digest->is_unsettled |= value_is(v, NULL, field->placeholder);
		if (kind == FIELD_COSMETIC)
			digest->title_hash = reported_state_hash(value_bytes(v, NULL));
		if (kind == FIELD_VOLATILE || kind == FIELD_COSMETIC ||
		    v->type == MSGPACK_OBJECT_NIL)
			continue;
		pack_value(out, NULL, key);
		if (v->type == MSGPACK_OBJECT_MAP)
			add_stable_fields(v, inner, out, digest);
		else
			pack_value(out, NULL, v);
	}
}

static struct digest digest_record(const struct terminal *t)
{
	AUTO(pack_free) struct pack record = { 0 }, stable = { 0 };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };
	struct digest digest = { .is_unsettled = observed_is_pending(terminal_observed(t)) };

	terminal_describe(t, &record);
	struct bytes packed = pack_finish(&record);
	msgpack_unpack_next(&map, (const char *)packed.ptr, packed.len, NULL);
	add_stable_fields(&map.data, "", &stable, &digest);
	digest.record_hash = reported_state_hash(pack_finish(&stable));
	return digest;
}

static bool is_live(const struct terminal *t)
{
	return terminal_is_active(t) && terminal_observed(t)->busy;
}

static void report_terminal(struct queue *q, const struct terminal *t, bool live, int64_t snapshot)
{
	struct pack event = queue_begin_event("terminal");

	pack_bool(&event, "live", live);
	terminal_describe(t, &event);
	queue_append(q, &event, snapshot);
}

static struct pack begin_report(struct reported_state *s, const char *kind)
{
	struct pack event = queue_begin_event(kind);

	pack_str(&event, "id", s->id);
	reported_state_touch(s);
	return event;
}

/* For an event that has no Record to name the terminal. */
static struct pack begin_named_report(struct reported_state *s, const char *kind)
{
	struct pack event = begin_report(s, kind);

	if (s->name)
		pack_str(&event, "name", s->name);
	return event;
}

/* A new padi's sensors start from nothing, which must not be taken for a change. */
static bool is_too_soon(struct reported_state *s, const struct terminal *t, struct digest now,
                        int64_t *due_ms)
{
	bool may_differ = now.is_unsettled && now.record_hash != s->shown.record_hash;
	int64_t now_ms = clock_now_ms();

	if (!s->compare_ms)
		s->compare_ms = now_ms + SENSORS_MS;
	if (!(may_differ || reported_state_is_early(t)) ||
	    (now_ms >= s->compare_ms && kaval_is_settled()))
		return false;
	*due_ms = MIN(*due_ms, now_ms + SENSORS_LOOK_MS);
	return true;
}

/* An agent's change of state, and a terminal's end, are never held back. */
static void look_at_record(struct queue *q, struct reported_state *s, const struct terminal *t,
                           unsigned news, int64_t *due_ms)
{
	struct digest now = digest_record(t);
	int64_t now_ms = clock_now_ms();
	bool is_urgent = news & (NEWS_MOVED | NEWS_ENDED);

	if (s->shown_is_old && !is_urgent && is_too_soon(s, t, now, due_ms))
		return;
	s->shown_is_old = false;
	bool is_cosmetic = s->shown.is_listed && now.record_hash == s->shown.record_hash;
	if (is_cosmetic && now.title_hash == s->shown.title_hash)
		return;
	struct token_bucket *pace = is_cosmetic ? &s->title_pace : &s->record_pace;
	int64_t gap_ms = is_cosmetic ? TITLE_GAP_MS : RECORD_GAP_MS;
	int64_t allowed_ms = token_bucket_ready_at(
	        pace, ((is_cosmetic ? TITLE_BURST : RECORD_BURST) - 1) * gap_ms);
	if (allowed_ms > now_ms && s->shown.is_listed && !is_urgent) {
		*due_ms = MIN(*due_ms, allowed_ms);
		return;
	}
	if (!is_urgent)
		token_bucket_spend(pace, now_ms, gap_ms);
	s->shown.is_listed = true;
	s->shown.record_hash = now.record_hash;
	s->shown.title_hash = now.title_hash;
	reported_state_touch(s);
	report_terminal(q, t, is_live(t), 0);
}

static void report_urgency(struct queue *q, struct reported_state *s, int64_t snapshot)
{
	static const char *const NAMES[] = { "none", "awaiting", "finished", "working", "linger" };
	struct pack event = begin_report(s, "urgency");

	pack_str(&event, "urgency", NAMES[reported_state_urgency(s)]);
	if (reported_state_urgency(s) != URGENCY_NONE)
		pack_int(&event, "since", s->episode.since);
	queue_append(q, &event, snapshot);
}

static void look_at_urgency(struct queue *q, struct reported_state *s, unsigned news)
{
	enum urgency now = reported_state_urgency(s);

	if (s->shown.urgency == now && !(news & NEWS_MOVED && now != URGENCY_NONE))
		return;
	s->shown.urgency = now;
	report_urgency(q, s, 0);
}

void changes_look(struct queue *q, struct reported_state *s, const struct terminal *t,
                  unsigned news, int64_t *due_ms)
{
	bool is_listed = t && terminal_is_listed(t);

	/* One that has ended is shown so, with its status, before it goes. */
	if (is_listed || (t && news & NEWS_ENDED))
		look_at_record(q, s, t, news, due_ms);
	if (!is_listed)
		s->shown_is_old = false;
	look_at_urgency(q, s, news);
	if (s->shown.is_listed && !s->shown_is_old && s->shown.is_live != is_live(t)) {
		struct pack event = begin_named_report(s, "activity");

		s->shown.is_live = is_live(t);
		pack_bool(&event, "activity", s->shown.is_live);
		queue_append(q, &event, 0);
	}
	if (s->shown.is_listed && !is_listed) {
		struct pack event = begin_named_report(s, "removed");

		s->shown.is_listed = false;
		queue_append(q, &event, 0);
	}
}

void changes_begin(void)
{
	struct reported_state *s;

	TAILQ_FOREACH(s, &reported_states, entry) {
		const struct terminal *t = terminal_find(s->id);
		bool is_listed = t && terminal_is_listed(t);
		struct digest now = is_listed ? digest_record(t) : (struct digest){ 0 };

		s->shown = (struct shown){ is_listed, is_live(t), now.record_hash, now.title_hash,
			                   reported_state_urgency(s) };
		s->shown_is_old = false;
		reported_state_touch(s);
	}
}

void changes_snapshot(struct queue *q, const struct scope *scope, bool with_urgency,
                      int64_t snapshot, struct pack *out)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (!terminal_is_listed(t) || !scope_has(scope, terminal_id(t)))
			continue;
		report_terminal(q, t, is_live(t), snapshot);
		logged_pack(TAILQ_LAST(&q->events, log), out);

		struct reported_state *s =
		        with_urgency ? reported_state_find(terminal_id(t)) : NULL;
		if (s && reported_state_urgency(s) != URGENCY_NONE) {
			report_urgency(q, s, snapshot);
			logged_pack(TAILQ_LAST(&q->events, log), out);
		}
	}
}
