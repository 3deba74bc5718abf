#include "padi/turns/follow_transcript.h"

#include "padi/base/text.h"
#include "padi/input/input_snapshot.h"
#include "padi/turns/open_close.h"
#include "padi/turns/submitted.h"
#include "proto/lib/clock.h"

/* How far apart the times in a transcript and those of the terminal may be. */
enum { SLACK_MS = 2000 };

static bool is_this_conversation(const struct tracker *k, const char *session_id)
{
	return session_id && streq_ptr(session_id, k->state.agent.session_id);
}

static size_t count_turns(const struct transcript_turns *turns)
{
	size_t count = 0;

	while (count < TRANSCRIPT_TURNS && turns->at[count].prompt_at)
		count++;
	return count;
}

static const struct transcript_turn *find_turn(const struct tracker *k,
                                               const struct transcript_turns *turns,
                                               const struct recent_turn *turn)
{
	size_t count = count_turns(turns);

	if (!turn->prompt_at || !is_this_conversation(k, turn->turn.session_id))
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (turns->at[i].prompt_at == turn->prompt_at)
			return &turns->at[i];
	/* Of a long transcript only the end is read, and that may lack the running turn's prompt.
	 */
	const struct transcript_turn *rest = &turns->at[MIN(count, TRANSCRIPT_TURNS - 1)];

	return turn->stage == STAGE_RUNNING && !rest->prompt_at && rest->tokens ? rest : NULL;
}

static void copy_contents(struct tracker *k, const struct transcript_turn *from,
                          struct recent_turn *to)
{
	struct turn *turn = &to->turn;
	struct submitted_prompt *submitted =
	        to->is_claimed ? NULL : submitted_match(k, from->prompt, from->prompt_at);

	/* A turn that has no prompt is the agent's own, unless a command has begun it. */
	if (submitted && !from->prompt && !strchr("/!", *submitted->text))
		submitted = NULL;
	if (from->prompt && text_set(&turn->prompt, from->prompt))
		tracker_mark_changed(k);
	if (submitted)
		submitted_claim(k, submitted, to);
	text_set(&turn->reply, from->reply);
	text_set(&turn->error, from->error);
	turn->last_message_at = (int64_t)from->last_message_at;
	turn->is_cut = from->is_cut || !from->prompt_at;
	turn->is_limited = from->is_limited;
	turn->tokens = MAX(turn->tokens, from->tokens);
	if (!to->first_tool_at)
		to->first_tool_at = from->first_tool_at;
}

/* The transcript has the end of a turn whose record was closed without it. */
static void amend(struct tracker *k, const struct transcript_turn *from, struct recent_turn *turn)
{
	k->state.total_tokens -= turn->turn.tokens;
	copy_contents(k, from, turn);
	k->state.total_tokens += turn->turn.tokens;
	turn->is_inferred = false;
	/* A turn that the next prompt has closed keeps the outcome that the agent reported. */
	if (from->outcome != OUTCOME_INTERRUPTED || from->ended_at <= turn->turn.ended_at)
		turn_amend_outcome(k, &turn->turn, from->outcome);
	if (turn->stage > STAGE_COMPLETE)
		turn->stage = STAGE_COMPLETE;
	tracker_mark_changed(k);
}

static void bind_turn(struct tracker *k, const struct transcript_turn *from,
                      struct recent_turn *turn)
{
	turn->prompt_at = from->prompt_at;
	text_set(&turn->turn.session_id, k->state.agent.session_id);
	tracker_mark_changed(k);
}

/* The record that the agent's state gave for this turn, before its conversation was known. */
static struct recent_turn *find_unbound(const struct tracker *k, const struct transcript_turn *from)
{
	struct recent_turn *turn;

	TAILQ_FOREACH(turn, &k->state.turns, entry)
		if (!turn->prompt_at && turn->earliest_at && turn->earliest_at <= from->prompt_at &&
		    (turn->stage == STAGE_RUNNING ||
		     (turn->is_inferred && from->prompt_at <= turn->turn.started_at + SLACK_MS)))
			break;
	return turn;
}

/* The earliest prompt that can be this terminal's, in a conversation that it has just turned to. */
static int64_t find_earliest_at(const struct tracker *k)
{
	const struct store *store = terminal_store(k->terminal);
	const struct recent_turn *turn;
	int64_t at = store && store->line.entered_ms && k->follow.watched_at
	                     ? epoch_ms_of(store->line.entered_ms) - SLACK_MS
	                     : 0;

	/* Turns may have passed unseen before this padi's first Enter. */
	if (at + SLACK_MS < k->follow.watched_at ||
	    is_this_conversation(k, k->state.cursor.session_id))
		at = 0;
	if (k->follow.pending.began_ms)
		at = MIN(at, k->follow.pending.earliest_at);
	TAILQ_FOREACH(turn, &k->state.turns, entry)
		if (!turn->prompt_at && turn->earliest_at)
			at = MIN(at, turn->earliest_at);
	if (!clock_is_ahead(k->state.cursor.prompt_at))
		at = MAX(at, k->state.cursor.prompt_at + 1);
	return clock_is_ahead(k->state.agent.started_at) ? at : MAX(at, k->state.agent.started_at);
}

/* How many of the newest turns have no record yet. Their order counts before their times, as the
 * clock may have been set back. */
static size_t count_new(const struct tracker *k, const struct transcript_turns *turns)
{
	size_t count = count_turns(turns), fresh = 0;
	int64_t started_at = k->state.agent.started_at, earliest_at = find_earliest_at(k);

	for (size_t i = 0; i < count && is_this_conversation(k, k->state.cursor.session_id); i++)
		if (turns->at[i].prompt_at == k->state.cursor.prompt_at &&
		    (k->state.cursor.prompt_at >= started_at || clock_is_ahead(started_at)))
			return i;
	while (fresh < count && turns->at[fresh].prompt_at >= earliest_at &&
	       !clock_is_ahead(turns->at[fresh].prompt_at))
		fresh++;
	return fresh;
}

static void take_new_turn(struct tracker *k, const struct transcript_turns *turns,
                          const struct transcript_turn *from)
{
	struct recent_turn *turn = find_unbound(k, from), *running = turn_state_running(&k->state);

	if (!turn && running) {
		const struct transcript_turn *own = find_turn(k, turns, running);
		bool has_ended = own && own->outcome;

		turn_close(k, running, has_ended ? own->outcome : OUTCOME_INTERRUPTED,
		           has_ended ? own->ended_at : from->prompt_at, NULL);
	}
	if (!turn)
		turn = turn_open(k, from->prompt_at);
	bind_turn(k, from, turn);
	if (turn->stage == STAGE_RUNNING)
		copy_contents(k, from, turn);
	text_set(&k->state.cursor.session_id, k->state.agent.session_id);
	k->state.cursor.prompt_at = from->prompt_at;
}

const struct transcript_turn *follow_transcript(struct tracker *k,
                                                const struct transcript_turns *turns)
{
	struct recent_turn *turn = turn_state_running(&k->state);
	const struct transcript_turn *from = turn ? find_turn(k, turns, turn) : NULL;

	if (!k->state.agent.session_id)
		return NULL;
	if (from)
		copy_contents(k, from, turn);
	for (size_t i = count_new(k, turns); i-- > 0;)
		if (!turns->at[i].is_command)
			take_new_turn(k, turns, &turns->at[i]);
	TAILQ_FOREACH(turn, &k->state.turns, entry)
		if (turn->is_inferred && turn->stage != STAGE_WRITING &&
		    (from = find_turn(k, turns, turn)) && from->outcome)
			amend(k, from, turn);
	turn = turn_state_running(&k->state);
	return turn ? find_turn(k, turns, turn) : NULL;
}

bool follow_transcript_reopen(struct tracker *k, const struct transcript_turns *turns)
{
	const struct transcript_turn *newest = &turns->at[0];
	struct recent_turn *earlier = turn_state_find_turn(&k->state, k->state.last.number);

	if (!is_this_conversation(k, k->state.cursor.session_id) ||
	    newest->prompt_at != k->state.cursor.prompt_at ||
	    (newest->outcome && newest->ended_at <= k->state.last.ended_at + SLACK_MS))
		return false;
	if (earlier) {
		earlier->is_inferred = false;
		k->state.total_tokens -= earlier->turn.tokens; /* the new record has them too */
	}
	struct recent_turn *turn = turn_open(k, k->follow.pending.began_at);

	turn->is_claimed = true;
	bind_turn(k, newest, turn);
	copy_contents(k, newest, turn);
	return true;
}
