#include "padi/turns/open_close.h"

#include "padi/base/text.h"
#include "padi/input/input_snapshot.h"
#include "padi/turns/attention.h"
#include "proto/lib/clock.h"

/* Another terminal's turn in the same checkout leaves its changes in this one's diff too. */
static void note_sharing(const struct tracker *k, struct recent_turn *turn)
{
	struct tracker *other;

	TAILQ_FOREACH(other, &trackers, entry) {
		struct recent_turn *theirs = other == k ? NULL : turn_state_running(&other->state);

		if (!k->snapshots.top || other == k ||
		    !streq_ptr(other->snapshots.top, k->snapshots.top))
			continue;
		if (theirs && !theirs->turn.changes.is_shared) {
			theirs->turn.changes.is_shared = true;
			tracker_mark_changed(other);
		}
		if (theirs || other->state.last.ended_at > turn->turn.started_at)
			turn->turn.changes.is_shared = true;
	}
}

struct recent_turn *turn_open(struct tracker *k, int64_t started_at)
{
	struct recent_turn *turn = xcalloc(1, sizeof *turn);
	const struct store *store = terminal_store(k->terminal);
	struct turn_state *state = &k->state;
	bool follows_enter = store && store->line.entered_ms &&
	                     epoch_ms_of(store->line.entered_ms) > state->last.ended_at;

	/* A prompt that the agent has kept for later is dated when it was typed. */
	if (!clock_is_ahead(state->last.ended_at))
		started_at = MAX(started_at, state->last.ended_at);
	turn->turn = (struct turn){
		.number = ++state->last_number,
		.kind = xstrdup(state->agent.kind),
		.session_id = xstrdup(state->agent.session_id),
		.by_person = store && store->line.typed_ms && !store->line.typist,
		.started_at = started_at,
		.start_offset = (int64_t)(follows_enter ? store->line.entered_offset
		                                        : terminal_observed(k->terminal)->offset),
	};
	TAILQ_INSERT_TAIL(&state->turns, turn, entry);
	k->follow.has_shown_turn = k->follow.pending.began_ms;
	k->follow.pending.began_ms = k->follow.idle_ms = 0;
	note_sharing(k, turn);
	/* A turn that the agent begins by itself, as when its background shell ends, shows that
	 * nobody has looked. A program that only reports its state may have mended its failure. */
	if (!attention_has_unseen_trouble(k) || !state->agent.is_interactive || follows_enter)
		attention_clear(k);
	tracker_mark_changed(k);
	return turn;
}

static enum attention_reason reason_for(const struct turn *turn)
{
	switch (turn->outcome) {
	case OUTCOME_DONE:
		return ATTENTION_FINISHED;
	case OUTCOME_FAILED:
		return turn->is_limited ? ATTENTION_LIMITED : ATTENTION_FAILED;
	case OUTCOME_CRASHED:
		return ATTENTION_CRASHED;
	case OUTCOME_CUT_OFF:
		return ATTENTION_CUT_OFF;
	case OUTCOME_RUNNING:
	case OUTCOME_INTERRUPTED: /* whoever interrupted it knows */
		return ATTENTION_NONE;
	}
	abort();
}

static void raise_attention(struct tracker *k, const struct turn *turn)
{
	enum attention_reason reason = reason_for(turn);

	if (reason == ATTENTION_FINISHED && !attention_has_unseen_trouble(k))
		attention_raise_finish(k, turn->ended_at);
	else if (reason > ATTENTION_FINISHED || !attention_has_unseen_trouble(k))
		attention_raise(k, reason, turn->ended_at, turn->error);
	tracker_mark_changed(k);
}

void turn_amend_outcome(struct tracker *k, struct turn *turn, enum turn_outcome outcome)
{
	bool is_last = turn->number == k->state.last.number;

	if (turn->outcome == outcome)
		return;
	turn->outcome = outcome;
	if (is_last)
		k->state.last.outcome = outcome;
	if (turn->number == k->state.last_number || reason_for(turn) > ATTENTION_FINISHED)
		raise_attention(k, turn);
}

void turn_close(struct tracker *k, struct recent_turn *recent, enum turn_outcome outcome,
                int64_t ended_at, const char *error)
{
	struct turn_state *state = &k->state;
	struct turn *turn = &recent->turn;

	recent->stage = STAGE_ENDED;
	turn->outcome = outcome;
	turn->ended_at = MAX(ended_at, turn->started_at);
	if (!turn->end_offset)
		turn->end_offset = (int64_t)terminal_observed(k->terminal)->offset;
	if (!turn->error && error && *error)
		turn->error = xstrdup(error);
	state->last.number = turn->number;
	state->last.started_at = turn->started_at;
	state->last.ended_at = turn->ended_at;
	state->last.outcome = outcome;
	state->total_tokens += turn->tokens;
	state->agent.has_had_turn = true;
	k->follow.idle_ms = 0;
	note_sharing(k, recent);
	raise_attention(k, turn);
}
