#include "padi/watch/agent_events.h"

#include "proto/lib/clock.h"

enum { NAG_MIN_MS = 10 };

static void report_turn(struct queue *q, const struct reported_state *s, const char *kind,
                        const char *reason)
{
	struct pack event = queue_begin_event(kind);

	pack_str(&event, "id", s->id);
	pack_int(&event, "at", clock_epoch_ms());
	if (reason)
		pack_str(&event, "reason", reason);
	reported_state_describe(s, &event);
	reported_state_describe_agent(s, &event);
	queue_append(q, &event, NULL);
}

static void report_state(struct queue *q, const struct reported_state *s, const char *kind,
                         int64_t at, const struct snapshot *snapshot)
{
	struct pack event = queue_begin_event(kind);

	pack_str(&event, "id", s->id);
	pack_str(&event, "state",
	         s->period.trouble ? attention_reason_name(s->period.trouble)
	                           : phase_name(s->period.phase));
	pack_int(&event, "since", s->period.since);
	pack_int(&event, "at", at);
	reported_state_describe(s, &event);
	reported_state_describe_agent(s, &event);
	queue_append(q, &event, snapshot);
}

/* A rate limit counts as blocked. A dead agent ends a wait for its answer as well as for its turn.
 */
static bool is_wanted(const struct queue *q, const struct reported_state *s)
{
	unsigned phases = !s->period.trouble ? s->period.phase
	                  : s->period.phase  ? PHASE_AWAITING
	                                     : PHASE_AWAITING | PHASE_WAITING;

	return q->filter.phases & phases && !s->is_agent_unknown;
}

/* Returns the time until the next event is due, or -1. held_ms and nag_ms go by the wall clock,
 * which runs on through a reboot. */
static int64_t update_state(struct queue *q, const struct reported_state *s, int64_t at)
{
	struct last_report *last = queue_find_report(q, s->id);
	int64_t nag_ms = MAX(q->filter.nag_ms, NAG_MIN_MS);

	if (last && last->period != s->period.number) {
		queue_drop_report(q, last);
		last = NULL;
	}
	if (!is_wanted(q, s))
		return -1;
	if (!last) {
		if (at < s->period.since + q->filter.held_ms)
			return s->period.since + q->filter.held_ms - at;
		last = queue_add_report(q, s->id, s->period.number, at);
		report_state(q, s, "transition", at, NULL);
	}
	if (!q->filter.nag_ms)
		return -1;
	last->at = MIN(last->at, at); /* the clock may have been set back */
	if (at >= last->at + nag_ms) {
		last->at = at;
		report_state(q, s, "nag", at, NULL);
	}
	return last->at + nag_ms - at;
}

void agent_events_update(struct queue *q, const struct reported_state *s, unsigned delta,
                         int64_t *due_ms)
{
	if (!scope_has(&q->filter.scope, s->id))
		return;
	if (q->filter.kind == FILTER_STATES) {
		int64_t after_ms = update_state(q, s, clock_epoch_ms());

		if (after_ms >= 0)
			*due_ms = MIN(*due_ms, clock_now_ms() + after_ms);
		return;
	}
	if (delta & DELTA_ASKING)
		report_turn(q, s, "asking", NULL);
	if (delta & DELTA_FINISHED)
		report_turn(q, s, "finished", NULL);
	if (delta & DELTA_ENDED)
		report_turn(q, s, "gone", delta & DELTA_PARKED ? "parked" : "ended");
	if (delta & DELTA_AGENT_LEFT)
		report_turn(q, s, "gone", "agent-left");
	if (delta & DELTA_TROUBLE && !(delta & (DELTA_ENDED | DELTA_AGENT_LEFT)))
		report_turn(q, s, "attention", NULL);
}

void agent_events_snapshot(struct queue *q, const struct snapshot *snapshot)
{
	AUTO(freep) const struct reported_state **all = reported_states_by_age();
	int64_t at = clock_epoch_ms();

	for (size_t i = 0; all[i]; i++) {
		const struct reported_state *s = all[i];
		struct last_report *last = queue_find_report(q, s->id);

		/* In a feed that others read, an unreported period is left for its transition. */
		if (!scope_has(&q->filter.scope, s->id) || !is_wanted(q, s) ||
		    (!last && (snapshot->seq || at < s->period.since + q->filter.held_ms)))
			continue;
		if (!last)
			queue_add_report(q, s->id, s->period.number, at);
		else if (q->readers == 1)
			last->at = at; /* no other reader expects the next nag */
		report_state(q, s, "snapshot", at, snapshot);
	}
}
