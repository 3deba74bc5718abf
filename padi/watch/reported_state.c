#include "padi/watch/reported_state.h"

#include "padi/base/text.h"
#include "padi/connections/kaval.h"
#include "padi/sensors/agents/dialog.h"
#include "padi/turns/turns.h"
#include "padi/watch/queue.h"
#include "padi/watch/writeback.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"

enum { FINISHED_SILENCE_MS = 5000, KAVAL_POLL_MS = 100 };

struct reported_state_list reported_states = TAILQ_HEAD_INITIALIZER(reported_states);

struct reported_state *reported_state_find(const char *id)
{
	struct reported_state *s;

	TAILQ_FOREACH(s, &reported_states, entry)
		if (streq(s->id, id))
			break;
	return s;
}

struct reported_state *reported_state_new(const char *id)
{
	struct reported_state *s = xcalloc(1, sizeof *s);

	id_copy(s->id, id);
	TAILQ_INSERT_TAIL(&reported_states, s, entry);
	return s;
}

void reported_state_drop(struct reported_state *s)
{
	if (!TAILQ_EMPTY(&queues))
		watch_db_drop_terminal(writeback_batch(), s->id);
	TAILQ_REMOVE(&reported_states, s, entry);
	timer_free(&s->timer);
	free(s->name);
	free(s->parent_id);
	free(s->intent);
	free(s);
}

static void mark_dirty(struct reported_state *s, int64_t delay_ms)
{
	s->is_dirty = true;
	if (!TAILQ_EMPTY(&queues))
		writeback_schedule(delay_ms);
}

void reported_state_mark_dirty(struct reported_state *s)
{
	mark_dirty(s, 0);
}

static int compare_age(const void *a, const void *b)
{
	const struct reported_state *x = *(const struct reported_state *const *)a;
	const struct reported_state *y = *(const struct reported_state *const *)b;

	if (x->period.since != y->period.since)
		return x->period.since < y->period.since ? -1 : 1;
	return strcmp(x->id, y->id);
}

const struct reported_state **reported_states_by_age(void)
{
	const struct reported_state *s;
	size_t count = 0;

	TAILQ_FOREACH(s, &reported_states, entry)
		count++;
	const struct reported_state **all = xcalloc(count + 1, sizeof(void *));
	count = 0;
	TAILQ_FOREACH(s, &reported_states, entry)
		all[count++] = s;
	qsort(all, count, sizeof(void *), compare_age);
	return all;
}

int64_t reported_state_hash(struct bytes text)
{
	return text.len ? (int64_t)(hash_bytes(text) >> 12) + 1 : 0;
}

bool reported_state_awaits_sensors(const struct terminal *t)
{
	if (!terminal_is_active(t))
		return false;
	if (!terminal_store(t))
		return !kaval_is_settled();
	return !terminal_observed(t)->agent || agent_watch_is_pending(terminal_observed(t)->agent);
}

static struct agent_period current_period(const struct terminal *t)
{
	const struct agent *a = terminal_is_active(t) ? terminal_agent(t) : NULL;
	const struct tracker *k = tracker_of(t);
	struct attention attention = attention_of(k);

	if (!a && attention.reason > ATTENTION_FINISHED)
		return (struct agent_period){ .since = attention.since,
			                      .trouble = attention.reason };
	if (!a || agent_phase(a) == PHASE_NONE)
		return (struct agent_period){ 0 };
	bool is_limited = attention.reason == ATTENTION_LIMITED && agent_phase(a) == PHASE_WORKING;
	const uint64_t *inputs = terminal_store(t)->input.state.counts;
	return (struct agent_period){
		.since = is_limited ? attention.since : a->since,
		.phase = agent_phase(a),
		.follows_turn = k && (k->state.agent.has_had_turn || turn_state_running(&k->state)),
		.trouble = is_limited ? ATTENTION_LIMITED : ATTENTION_NONE,
		.pid = a->process.pid,
		.turn_offset = (int64_t)a->turn_offset,
		.inputs = (int64_t)(inputs[INPUT_HUMAN] + inputs[INPUT_SCRIPT]),
		.question_hash = reported_state_hash(bytes_of(a->question ? a->question : "")),
	};
}

/* A whole turn can pass between two updates, or while no padi runs. But programs also repeat their
 * signals, so a new signal counts as a new turn only with evidence that somebody has answered. */
static bool turn_has_passed(const struct reported_state *s, const struct agent_period *now)
{
	const struct agent_period *was = &s->period;
	bool had_input = now->inputs != was->inputs;

	if (now->turn_offset <= was->turn_offset || now->phase == PHASE_WORKING)
		return false;
	if (now->phase == PHASE_WAITING)
		return had_input;
	return (was->question_hash && now->question_hash &&
	        was->question_hash != now->question_hash) ||
	       (s->period_is_loaded && had_input);
}

static unsigned update_period(struct reported_state *s, const struct terminal *t)
{
	struct agent_period now = current_period(t), *was = &s->period;
	int64_t at = clock_epoch_ms();
	bool is_same =
	        now.phase == was->phase && now.pid == was->pid && now.trouble == was->trouble;
	bool is_new = !is_same || turn_has_passed(s, &now);
	unsigned delta = s->period_is_loaded ? 0 : DELTA_NEW_PERIOD;

	s->period_is_loaded = false;
	if (is_new) {
		now.number = was->number + 1;
		if (is_same || now.since <= was->since || now.since > at)
			now.since = at;
		*was = now;
		s->last_output_ms = 0;
		reported_state_mark_dirty(s);
		return delta | (now.phase == PHASE_AWAITING ? DELTA_ASKING : 0) |
		       (now.trouble ? DELTA_TROUBLE : 0);
	}
	was->follows_turn = now.follows_turn;
	if (was->since > at) { /* the clock has been set back */
		was->since = at;
		reported_state_mark_dirty(s);
	}
	if (now.turn_offset != was->turn_offset) {
		was->turn_offset = now.turn_offset;
		was->inputs = now.inputs;
		if (now.phase != PHASE_WORKING) /* each frame of a spinner may move the offset */
			mark_dirty(s, WRITEBACK_LAZY_MS);
	}
	if (now.question_hash && now.question_hash != was->question_hash) {
		was->question_hash = now.question_hash;
		reported_state_mark_dirty(s);
	}
	return 0;
}

/* A finished agent stays finished, whatever a person then types. While there is no queue no timer
 * runs, so a silence may be noticed only when new output ends it. */
static unsigned update_finish(struct reported_state *s, const struct terminal *t, int64_t *due_ms)
{
	if (s->period.phase != PHASE_WAITING || s->period.is_finished || !s->period.follows_turn)
		return 0;
	int64_t last_ms = terminal_store(t)->ring.last_monotonic_ms, now_ms = clock_now_ms();
	bool was_silent = s->last_output_ms && last_ms - s->last_output_ms >= FINISHED_SILENCE_MS;

	s->last_output_ms = last_ms;
	if (!was_silent && now_ms - last_ms < FINISHED_SILENCE_MS) {
		*due_ms = MIN(*due_ms, last_ms + FINISHED_SILENCE_MS);
		return 0;
	}
	if (!kaval_is_settled()) { /* no output is recorded while kaval is away */
		*due_ms = MIN(*due_ms, now_ms + KAVAL_POLL_MS);
		return 0;
	}
	s->period.is_finished = true;
	reported_state_mark_dirty(s);
	return DELTA_FINISHED;
}

/* A user asked for the sleep, so a sleeping terminal is not reported as ended. */
static unsigned update_end(struct reported_state *s, const struct terminal *t)
{
	bool has_ended = !terminal_is_active(t);

	if (has_ended == s->has_ended || (t && terminal_state(t) == LIFE_SLEEPING))
		return 0;
	s->has_ended = has_ended;
	reported_state_mark_dirty(s);
	if (!has_ended)
		return 0;
	return DELTA_ENDED | (t && terminal_state(t) == LIFE_PARKED ? DELTA_PARKED : 0);
}

/* Detect an agent that has gone while its shell lives on. In mid-turn, that is an event of its own.
 * After the turn, the agent counts as finished at once. Call this before update_period. */
static unsigned update_turn(struct reported_state *s, const struct terminal *t)
{
	bool is_alive = terminal_is_active(t) && !terminal_hangup(t);
	const struct agent *a = is_alive ? terminal_agent(t) : NULL;
	bool was_in_turn = s->is_in_turn;

	if (!a || agent_phase(a) != PHASE_NONE)
		s->is_in_turn = agent_phase(a) & (PHASE_WORKING | PHASE_AWAITING);
	if (s->is_in_turn != was_in_turn)
		reported_state_mark_dirty(s);
	if (!is_alive || a)
		return 0;
	if (was_in_turn) /* if the shell has gone too, DELTA_ENDED will follow */
		return process_gone(terminal_record(t)->life.active.process) ? 0 : DELTA_AGENT_LEFT;
	return reported_state_urgency(s) == URGENCY_LINGER ? DELTA_FINISHED : 0;
}

unsigned reported_state_update(struct reported_state *s, const struct terminal *t, int64_t *due_ms)
{
	const struct tracker *k = tracker_of(t);
	bool is_held = turns_is_between(k) || (k && (k->exit.missed_ms || attention_is_pending(k)));
	unsigned delta = is_held ? 0 : update_end(s, t);

	if (t) {
		const struct record *r = terminal_record(t);
		bool has_changed = text_set(&s->name, r->name);

		has_changed |= text_set(&s->parent_id, r->parent_id);
		has_changed |= text_set(&s->intent, r->intent);
		if (has_changed)
			reported_state_mark_dirty(s);
	}
	s->is_agent_unknown =
	        terminal_is_active(t) && (!terminal_store(t) || reported_state_awaits_sensors(t));
	/* An event waits a moment for the outcome that it is to carry. */
	if (s->is_agent_unknown || is_held)
		return delta;
	delta |= update_turn(s, t);
	delta |= update_period(s, t);
	return t ? delta | update_finish(s, t, due_ms) : delta;
}

enum urgency reported_state_urgency(const struct reported_state *s)
{
	switch (s->period.phase) {
	case PHASE_AWAITING:
		return URGENCY_AWAITING;
	case PHASE_WAITING:
		if (!s->period.follows_turn)
			return URGENCY_NONE;
		return s->period.is_finished ? URGENCY_FINISHED : URGENCY_LINGER;
	case PHASE_WORKING:
		return URGENCY_WORKING;
	case PHASE_NONE:
		return URGENCY_NONE;
	}
	abort();
}

void reported_state_describe(const struct reported_state *s, struct pack *event)
{
	if (s->name)
		pack_str(event, "name", s->name);
	if (s->parent_id)
		pack_str(event, "parentId", s->parent_id);
	if (s->intent)
		pack_str(event, "intent", s->intent);
}

void reported_state_describe_agent(const struct reported_state *s, struct pack *event)
{
	const struct terminal *t = terminal_find(s->id);
	const struct agent *a = terminal_agent(t);

	attention_describe(attention_of(tracker_of(t)), event);
	if (a && a->dialog)
		dialog_describe(a->dialog, event);
	else if (a ? agent_phase(a) == PHASE_WAITING && s->period.follows_turn : t != NULL)
		turns_describe_last(tracker_of(t), event);
}

static void save_state(struct reported_state *s, struct watch_db_batch *b)
{
	AUTO(pack_free) struct pack body = { 0 };

	reported_state_describe(s, &body);
	pack_bool(&body, "ended", s->has_ended);
	pack_bool(&body, "inTurn", s->is_in_turn);
	pack_int(&body, "episode", s->period.number);
	pack_int(&body, "since", s->period.since);
	pack_int(&body, "phase", s->period.phase);
	pack_bool(&body, "finished", s->period.is_finished);
	pack_bool(&body, "noTurn", !s->period.follows_turn);
	pack_int(&body, "trouble", s->period.trouble);
	pack_int(&body, "pid", s->period.pid);
	pack_int(&body, "turnOffset", s->period.turn_offset);
	pack_int(&body, "inputs", s->period.inputs);
	pack_int(&body, "question", s->period.question_hash);
	pack_bool(&body, "listed", s->feed.is_listed);
	pack_bool(&body, "live", s->feed.is_live);
	pack_int(&body, "record", s->feed.record_hash);
	pack_int(&body, "title", s->feed.title_hash);
	pack_int(&body, "urgency", s->feed.urgency);
	watch_db_put_terminal(b, s->id, pack_finish(&body));
	s->is_dirty = false;
}

void reported_states_save(struct watch_db_batch *b)
{
	struct reported_state *s;

	TAILQ_FOREACH(s, &reported_states, entry)
		if (s->is_dirty || b->is_whole)
			save_state(s, b);
}

void reported_state_load(const char *id, value *body)
{
	struct reported_state *s = reported_state_new(id);
	int64_t phase = watch_db_int(body, "phase");

	s->name = value_strdup(body, "name");
	s->parent_id = value_strdup(body, "parentId");
	s->intent = value_strdup(body, "intent");
	s->has_ended = value_bool(body, "ended");
	s->is_in_turn = value_bool(body, "inTurn");
	s->period = (struct agent_period){
		.number = watch_db_int(body, "episode"),
		.since = watch_db_int(body, "since"),
		.phase = phase <= PHASE_AWAITING || phase == PHASE_WAITING ? (enum phase)phase
		                                                           : PHASE_NONE,
		.is_finished = value_bool(body, "finished"),
		.follows_turn = !value_bool(body, "noTurn"),
		.trouble = (enum attention_reason)MIN(watch_db_int(body, "trouble"),
		                                      ATTENTION_CUT_OFF),
		.pid = watch_db_int(body, "pid"),
		.turn_offset = watch_db_int(body, "turnOffset"),
		.inputs = watch_db_int(body, "inputs"),
		.question_hash = watch_db_int(body, "question"),
	};
	s->feed = (struct feed_state){
		.is_listed = value_bool(body, "listed"),
		.is_live = value_bool(body, "live"),
		.record_hash = watch_db_int(body, "record"),
		.title_hash = watch_db_int(body, "title"),
		.urgency = (enum urgency)watch_db_int(body, "urgency"),
	};
	s->is_agent_unknown = s->period_is_loaded = s->feed_is_loaded = true;
}
