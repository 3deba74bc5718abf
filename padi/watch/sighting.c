#include "padi/watch/sighting.h"

#include "padi/base/text.h"
#include "padi/link/kaval.h"
#include "padi/watch/outbox.h"
#include "padi/watch/queue.h"
#include "proto/base/clock.h"
#include "proto/base/hash.h"

enum { KAVAL_AWAY_MS = 100 };

struct sighting_list sightings = TAILQ_HEAD_INITIALIZER(sightings);

struct sighting *sighting_find(const char *id)
{
	struct sighting *s;

	TAILQ_FOREACH(s, &sightings, entry)
		if (streq(s->id, id))
			break;
	return s;
}

struct sighting *sighting_new(const char *id)
{
	struct sighting *s = xcalloc(1, sizeof *s);

	id_copy(s->id, id);
	TAILQ_INSERT_TAIL(&sightings, s, entry);
	return s;
}

void sighting_drop(struct sighting *s)
{
	if (!TAILQ_EMPTY(&queues))
		batch_drop_terminal(outbox_batch(), s->id);
	TAILQ_REMOVE(&sightings, s, entry);
	watch_free(&s->timer);
	free(s->name);
	free(s->parent_id);
	free(s->intent);
	free(s);
}

static void touch(struct sighting *s, enum outbox_haste haste)
{
	s->is_dirty = true;
	if (!TAILQ_EMPTY(&queues))
		outbox_stir(haste);
}

void sighting_touch(struct sighting *s)
{
	touch(s, OUTBOX_NOW);
}

int64_t sighting_hash(struct bytes text)
{
	return text.len ? (int64_t)(hash_bytes(text) >> 12) + 1 : 0;
}

bool sighting_is_early(const struct member *m)
{
	if (m->record.life.state != LIFE_ACTIVE)
		return false;
	if (!m->store)
		return !kaval_is_settled();
	return !m->observed.agent || agent_watch_is_pending(m->observed.agent);
}

static void copy_text(struct sighting *s, char **ours, const char *theirs)
{
	if (text_set(ours, theirs))
		sighting_touch(s);
}

static struct episode present_episode(const struct member *m)
{
	const struct agent *a = m && m->record.life.state == LIFE_ACTIVE
	                                ? agent_watch_get(m->observed.agent)
	                                : NULL;

	if (!a || agent_phase(a) == PHASE_NONE)
		return (struct episode){ 0 };
	const uint64_t *inputs = m->store->input.state.counts;
	return (struct episode){
		.since = a->since,
		.phase = agent_phase(a),
		.pid = a->process.pid,
		.turn_offset = (int64_t)a->turn_offset,
		.inputs = (int64_t)(inputs[INPUT_HUMAN] + inputs[INPUT_SCRIPT]),
		.question_hash = sighting_hash(bytes_of(a->question ? a->question : "")),
	};
}

/* A turn can pass between two looks, or while no padi runs. Programs also repeat their signals, so
 * a new signal counts only with a sign that somebody has answered. */
static bool turn_has_passed(const struct sighting *s, const struct episode *now)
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

static unsigned update_episode(struct sighting *s, const struct member *m)
{
	struct episode now = present_episode(m), *was = &s->episode;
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
		sighting_touch(s);
		return moved | (now.phase == PHASE_AWAITING ? NEWS_ASKING : 0);
	}
	if (was->since > at) { /* the date has been set back */
		was->since = at;
		sighting_touch(s);
	}
	if (now.turn_offset != was->turn_offset) {
		was->turn_offset = now.turn_offset;
		was->inputs = now.inputs;
		if (now.phase != PHASE_WORKING) /* in which every frame of a spinner may be one */
			touch(s, OUTBOX_LATER);
	}
	if (now.question_hash && now.question_hash != was->question_hash) {
		was->question_hash = now.question_hash;
		sighting_touch(s);
	}
	return 0;
}

/* Once it has finished it stays so, whatever a person then types. With no queue there is no timer,
 * so the silence may be found only when output ends it. */
static unsigned update_finish(struct sighting *s, const struct member *m, int64_t *due_ms)
{
	if (s->episode.phase != PHASE_WAITING || s->episode.is_finished)
		return 0;
	int64_t last_ms = m->store->ring.last_monotonic_ms, now_ms = clock_now_ms();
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
	sighting_touch(s);
	return NEWS_FINISHED;
}

/* A sleep is somebody's wish, and so no news. */
static unsigned update_end(struct sighting *s, const struct member *m)
{
	bool has_ended = !m || m->record.life.state != LIFE_ACTIVE;

	if (has_ended == s->has_ended || (m && m->record.life.state == LIFE_SLEEPING))
		return 0;
	s->has_ended = has_ended;
	sighting_touch(s);
	if (!has_ended)
		return 0;
	return NEWS_ENDED | (m && m->record.life.state == LIFE_PARKED ? NEWS_PARKED : 0);
}

/* The shell outlives an agent that crashes, and then nothing else would tell of its turn. One that
 * leaves with its turn over is silent for good. This comes before the episode is updated. */
static unsigned update_turn(struct sighting *s, const struct member *m)
{
	bool lives = m && m->record.life.state == LIFE_ACTIVE && !m->hangup;
	const struct agent *a = lives ? agent_watch_get(m->observed.agent) : NULL;
	bool was_in_turn = s->is_in_turn;

	if (!a || agent_phase(a) != PHASE_NONE)
		s->is_in_turn = agent_phase(a) & (PHASE_WORKING | PHASE_AWAITING);
	if (s->is_in_turn != was_in_turn)
		sighting_touch(s);
	if (!lives || a)
		return 0;
	if (was_in_turn) /* if the terminal went with it, that is about to be told */
		return process_gone(m->record.life.active.process) ? 0 : NEWS_AGENT_LEFT;
	return sighting_urgency(s) == URGENCY_LINGER ? NEWS_FINISHED : 0;
}

unsigned sighting_update(struct sighting *s, const struct member *m, int64_t *due_ms)
{
	unsigned news = update_end(s, m);

	if (m) {
		copy_text(s, &s->name, m->record.name);
		copy_text(s, &s->parent_id, m->record.parent_id);
		copy_text(s, &s->intent, m->record.intent);
	}
	s->is_blind =
	        m && m->record.life.state == LIFE_ACTIVE && (!m->store || sighting_is_early(m));
	if (s->is_blind)
		return news;
	news |= update_turn(s, m);
	news |= update_episode(s, m);
	return m ? news | update_finish(s, m, due_ms) : news;
}

enum urgency sighting_urgency(const struct sighting *s)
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

void sighting_describe(const struct sighting *s, struct pack *event)
{
	if (s->name)
		pack_str(event, "name", s->name);
	if (s->parent_id)
		pack_str(event, "parentId", s->parent_id);
	if (s->intent)
		pack_str(event, "intent", s->intent);
}

static void save_sighting(struct sighting *s, struct batch *b)
{
	AUTO(pack_free) struct pack body = { 0 };

	sighting_describe(s, &body);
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

void sightings_save(struct batch *b)
{
	struct sighting *s;

	TAILQ_FOREACH(s, &sightings, entry)
		if (s->is_dirty || b->is_whole)
			save_sighting(s, b);
}

void sighting_load(const char *id, value *body)
{
	struct sighting *s = sighting_new(id);
	int64_t phase = journal_int(body, "phase");

	s->name = value_strdup(body, "name");
	s->parent_id = value_strdup(body, "parentId");
	s->intent = value_strdup(body, "intent");
	s->has_ended = value_bool(body, "ended");
	s->is_in_turn = value_bool(body, "inTurn");
	s->episode = (struct episode){
		.number = journal_int(body, "episode"),
		.since = journal_int(body, "since"),
		.phase = phase <= PHASE_AWAITING || phase == PHASE_WAITING ? (enum phase)phase
		                                                           : PHASE_NONE,
		.is_finished = value_bool(body, "finished"),
		.pid = journal_int(body, "pid"),
		.turn_offset = journal_int(body, "turnOffset"),
		.inputs = journal_int(body, "inputs"),
		.question_hash = journal_int(body, "question"),
	};
	s->shown = (struct shown){
		.is_listed = value_bool(body, "listed"),
		.is_live = value_bool(body, "live"),
		.record_hash = journal_int(body, "record"),
		.title_hash = journal_int(body, "title"),
		.urgency = (enum urgency)journal_int(body, "urgency"),
	};
	s->is_blind = s->episode_is_old = s->shown_is_old = true;
}
