#include "padi/watch/supervision.h"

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
	queue_append(q, &event, 0);
}

static void report_state(struct queue *q, const struct reported_state *s, const char *kind,
                         int64_t at, int64_t snapshot)
{
	struct pack event = queue_begin_event(kind);

	pack_str(&event, "id", s->id);
	pack_str(&event, "state", phase_name(s->episode.phase));
	pack_int(&event, "since", s->episode.since);
	pack_int(&event, "at", at);
	reported_state_describe(s, &event);
	queue_append(q, &event, snapshot);
}

static struct mark *add_mark(struct queue *q, const struct reported_state *s, int64_t at)
{
	struct mark *mark = queue_add_mark(q, s->id);

	mark->episode = s->episode.number;
	mark->at = at;
	return mark;
}

static bool is_wanted(const struct queue *q, const struct reported_state *s)
{
	return q->filter.phases & s->episode.phase && !s->is_blind;
}

/* Returns the time until the next event, or -1. Holds and nags go by the date, as that runs on
 * through a reboot. */
static int64_t look_at_state(struct queue *q, const struct reported_state *s, int64_t at)
{
	struct mark *mark = queue_find_mark(q, s->id);
	int64_t nag_ms = MAX(q->filter.nag_ms, NAG_MIN_MS);

	if (mark && mark->episode != s->episode.number) {
		queue_drop_mark(q, mark);
		mark = NULL;
	}
	if (!is_wanted(q, s))
		return -1;
	if (!mark) {
		if (at < s->episode.since + q->filter.held_ms)
			return s->episode.since + q->filter.held_ms - at;
		mark = add_mark(q, s, at);
		report_state(q, s, "transition", at, 0);
	}
	if (!q->filter.nag_ms)
		return -1;
	mark->at = MIN(mark->at, at); /* the date may have been set back */
	if (at >= mark->at + nag_ms) {
		mark->at = at;
		report_state(q, s, "nag", at, 0);
	}
	return mark->at + nag_ms - at;
}

void supervision_look(struct queue *q, const struct reported_state *s, unsigned news,
                      int64_t *due_ms)
{
	if (!scope_has(&q->filter.scope, s->id))
		return;
	if (q->filter.subject == SUBJECT_STATES) {
		int64_t after_ms = look_at_state(q, s, clock_epoch_ms());

		if (after_ms >= 0)
			*due_ms = MIN(*due_ms, clock_now_ms() + after_ms);
		return;
	}
	if (news & NEWS_ASKING)
		report_turn(q, s, "asking", NULL);
	if (news & NEWS_FINISHED)
		report_turn(q, s, "finished", NULL);
	if (news & NEWS_ENDED)
		report_turn(q, s, "gone", news & NEWS_PARKED ? "parked" : "ended");
	if (news & NEWS_AGENT_LEFT)
		report_turn(q, s, "gone", "agent-left");
}

static int by_age(const void *a, const void *b)
{
	const struct reported_state *x = *(const struct reported_state *const *)a;
	const struct reported_state *y = *(const struct reported_state *const *)b;

	if (x->episode.since != y->episode.since)
		return x->episode.since < y->episode.since ? -1 : 1;
	return strcmp(x->id, y->id);
}

const struct reported_state **supervision_oldest_first(void)
{
	const struct reported_state *s;
	size_t count = 0;

	TAILQ_FOREACH(s, &reported_states, entry)
		count++;
	const struct reported_state **all = xcalloc(count + 1, sizeof(void *));
	count = 0;
	TAILQ_FOREACH(s, &reported_states, entry)
		all[count++] = s;
	qsort(all, count, sizeof(void *), by_age);
	return all;
}

void supervision_snapshot(struct queue *q, int64_t snapshot, struct pack *out)
{
	AUTO(freep) const struct reported_state **all = supervision_oldest_first();
	int64_t at = clock_epoch_ms();

	for (size_t i = 0; all[i]; i++) {
		const struct reported_state *s = all[i];
		struct mark *mark = queue_find_mark(q, s->id);

		/* In a queue that others read, one without a mark is owed its transition. */
		if (!scope_has(&q->filter.scope, s->id) || !is_wanted(q, s) ||
		    (!mark && (snapshot || at < s->episode.since + q->filter.held_ms)))
			continue;
		if (!mark)
			add_mark(q, s, at);
		else if (q->readers == 1)
			mark->at = at; /* nobody else is counting on the next nag */
		report_state(q, s, "snapshot", at, snapshot);
		if (out)
			logged_pack(TAILQ_LAST(&q->events, log), out);
	}
}
