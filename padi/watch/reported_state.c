#include "padi/watch/reported_state.h"

#include "padi/base/text.h"
#include "padi/link/kaval.h"
#include "padi/watch/outbox.h"
#include "padi/watch/queue.h"
#include "proto/lib/clock.h"
#include "proto/lib/hash.h"

enum { KAVAL_AWAY_MS = 100 };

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
		batch_drop_terminal(outbox_batch(), s->id);
	TAILQ_REMOVE(&reported_states, s, entry);
	timer_free(&s->timer);
	free(s->name);
	free(s->parent_id);
	free(s->intent);
	free(s);
}

static void touch(struct reported_state *s, enum outbox_haste haste)
{
	s->is_dirty = true;
	if (!TAILQ_EMPTY(&queues))
		outbox_stir(haste);
}

void reported_state_touch(struct reported_state *s)
{
	touch(s, OUTBOX_NOW);
}

int64_t reported_state_hash(struct bytes text)
{
	return text.len ? (int64_t)(hash_bytes(text) >> 12) + 1 : 0;
}

bool reported_state_is_early(const struct terminal *t)
{
	if (!terminal_is_active(t))
		return false;
	if (!terminal_store(t))
		return !kaval_is_settled();
	return !terminal_observed(t)->agent || agent_watch_is_pending(terminal_observed(t)->agent);
}

static void copy_text(struct reported_state *s, char **ours, const char *theirs)
{
	if (text_set(ours, theirs))
		reported_state_touch(s);
}

static struct episode present_episode(const struct terminal *t)
{
	const struct agent *a = terminal_is_active(t) ? terminal_agent(t) : NULL;

	if (!a || agent_phase(a) == PHASE_NONE)
		return (struct episode){ 0 };
	const uint64_t *inputs = terminal_store(t)->input.state.counts;
	return (struct episode){
		.since = a->since,
		.phase = agent_phase(a),
		.pid = a->process.pid,
		.turn_offset = (int64_t)a->turn_offset,
		.inputs = (int64_t)(inputs[INPUT_HUMAN] + inputs[INPUT_SCRIPT]),
		.question_hash = reported_state_hash(bytes_of(a->question ? a->question : "")),
	};
}

/* A turn can pass between two looks, or while no padi runs. Programs also repeat their signals, so
 * a new signal counts only with a sign that somebody has answered. */
static bool turn_has_passed(const struct reported_state *s, const struct episode *now)
{
	const struct episode *was = &s->episode;
	bool had_input = now->inputs != was->inputs;

	if (now->turn_offset <= was->turn_offset || now->phase == PHASE_WORKING)
		return false;
	if (now->phase == PHASE_WAITING)
		return had_input;
	return (was->question_hash && now->question_hash &&
	        was->question_hash != now->question_hash) ||
	       (s->episode_is_old && had_input);
}

static unsigned update_episode(struct reported_state *s, const struct terminal *t)
{
	struct episode now = present_episode(t), *was = &s->episode;
	int64_t at = clock_epoch_ms();
	bool is_same = now.phase == was->phase && now.pid == was->pid;
	bool is_new = !is_same || turn_has_passed(s, &now);
	unsigned moved = s->episode_is_old ? 0 : NEWS_MOVED;

	s->episode_is_old = false;
	if (is_new) {
		now.number = was->number + 1;
		if (is_same || now.since <= was->since || now.since > at)
			now.since = at;
		*was = now;
		s->heard_ms = 0;
		reported_state_touch(s);
		return moved | (now.phase == PHASE_AWAITING ? NEWS_ASKING : 0);
	}
	if (was->since > at) { /* the date has been set back */
		was->since = at;
		reported_state_touch(s);
	}
	if (now.turn_offset != was->turn_offset) {
		was->turn_offset = now.turn_offset;
		was->inputs = now.inputs;
		if (now.phase != PHASE_WORKING) /* in which every frame of a spinner may be one */
			touch(s, OUTBOX_LATER);
	}
	if (now.question_hash && now.question_hash != was->question_hash) {
		was->question_hash = now.question_hash;
		reported_state_touch(s);
	}
	return 0;
}

/* Once it has finished it stays so, whatever a person then types. With no queue there is no timer,
 * so the silence may be found only when output ends it. */
static unsigned update_finish(struct reported_state *s, const struct terminal *t, int64_t *due_ms)
{
	if (s->episode.phase != PHASE_WAITING || s->episode.is_finished)
		return 0;
	int64_t last_ms = terminal_store(t)->ring.last_monotonic_ms, now_ms = clock_now_ms();
	bool was_silent = s->heard_ms && last_ms - s->heard_ms >= FINISHED_SILENCE_MS;

	s->heard_ms = last_ms;
	if (!was_silent && now_ms - last_ms < FINISHED_SILENCE_MS) {
		*due_ms = MIN(*due_ms, last_ms + FINISHED_SILENCE_MS);
		return 0;
	}
	if (!kaval_is_settled()) { /* the ring is silent while kaval is away too */
		*due_ms = MIN(*due_ms, now_ms + KAVAL_AWAY_MS);
		return 0;
	}
	s->episode.is_finished = true;
	reported_state_touch(s);
	return NEWS_FINISHED;
}

/* A sleep is somebody's wish, and so no news. */
static unsigned update_end(struct reported_state *s, const struct terminal *t)
{
	bool has_ended = !terminal_is_active(t);

	if (has_ended == s->has_ended || (t && terminal_state(t) == LIFE_SLEEPING))
		return 0;
	s->has_ended = has_ended;
	reported_state_touch(s);
	if (!has_ended)
		return 0;
	return NEWS_ENDED | (t && terminal_state(t) == LIFE_PARKED ? NEWS_PARKED : 0);
}

/* The shell outlives an agent that crashes, and then nothing else would tell of its turn. One that
 * leaves with its turn over is silent for good. This comes before the episode is updated. */
static unsigned update_turn(struct reported_state *s, const struct terminal *t)
{
	bool lives = terminal_is_active(t) && !terminal_hangup(t);
	const struct agent *a = lives ? terminal_agent(t) : NULL;
	bool was_in_turn = s->is_in_turn;

	if (!a || agent_phase(a) != PHASE_NONE)
		s->is_in_turn = agent_phase(a) & (PHASE_WORKING | PHASE_AWAITING);
	if (s->is_in_turn != was_in_turn)
		reported_state_touch(s);
	if (!lives || a)
		return 0;
	if (was_in_turn) /* if the terminal went with it, that is about to be told */
		return process_gone(terminal_record(t)->life.active.process) ? 0 : NEWS_AGENT_LEFT;
	return reported_state_urgency(s) == URGENCY_LINGER ? NEWS_FINISHED : 0;
}

unsigned reported_state_update(struct reported_state *s, const struct terminal *t, int64_t *due_ms)
{
	unsigned news = update_end(s, t);

	if (t) {
		copy_text(s, &s->name, terminal_record(t)->name);
		copy_text(s, &s->parent_id, terminal_record(t)->parent_id);
		copy_text(s, &s->intent, terminal_record(t)->intent);
	}
	s->is_blind = terminal_is_active(t) && (!terminal_store(t) || reported_state_is_early(t));
	if (s->is_blind)
		return news;
	news |= update_turn(s, t);
	news |= update_episode(s, t);
	return t ? news | update_finish(s, t, due_ms) : news;
}

enum urgency reported_state_urgency(const struct reported_state *s)
{
	switch (s->episode.phase) {
	case PHASE_AWAITING:
		return URGENCY_AWAITING;
	case PHASE_WAITING:
		return s->episode.is_finished ? URGENCY_FINISHED : URGENCY_LINGER;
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

static void save_sighting(struct reported_state *s, struct batch *b)
{
	AUTO(pack_free) struct pack body = { 0 };

	reported_state_describe(s, &body);
	pack_bool(&body, "ended", s->has_ended);
	pack_bool(&body, "inTurn", s->is_in_turn);
	pack_int(&body, "episode", s->episode.number);
	pack_int(&body, "since", s->episode.since);
	pack_int(&body, "phase", s->episode.phase);
	pack_bool(&body, "finished", s->episode.is_finished);
	pack_int(&body, "pid", s->episode.pid);
	pack_int(&body, "turnOffset", s->episode.turn_offset);
	pack_int(&body, "inputs", s->episode.inputs);
	pack_int(&body, "question", s->episode.question_hash);
	pack_bool(&body, "listed", s->shown.is_listed);
	pack_bool(&body, "live", s->shown.is_live);
	pack_int(&body, "record", s->shown.record_hash);
	pack_int(&body, "title", s->shown.title_hash);
	pack_int(&body, "urgency", s->shown.urgency);
	batch_put_terminal(b, s->id, pack_finish(&body));
	s->is_dirty = false;
}

void reported_states_save(struct batch *b)
{
	struct reported_state *s;

	TAILQ_FOREACH(s, &reported_states, entry)
		if (s->is_dirty || b->is_whole)
			save_sighting(s, b);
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
	s->episode = (struct episode){
		.number = watch_db_int(body, "episode"),
		.since = watch_db_int(body, "since"),
		.phase = phase <= PHASE_AWAITING || phase == PHASE_WAITING ? (enum phase)phase
		                                                           : PHASE_NONE,
		.is_finished = value_bool(body, "finished"),
		.pid = watch_db_int(body, "pid"),
		.turn_offset = watch_db_int(body, "turnOffset"),
		.inputs = watch_db_int(body, "inputs"),
		.question_hash = watch_db_int(body, "question"),
	};
	s->shown = (struct shown){
		.is_listed = value_bool(body, "listed"),
		.is_live = value_bool(body, "live"),
		.record_hash = watch_db_int(body, "record"),
		.title_hash = watch_db_int(body, "title"),
		.urgency = (enum urgency)watch_db_int(body, "urgency"),
	};
	s->is_blind = s->episode_is_old = s->shown_is_old = true;
}
