#include "padi/turns/follow.h"

#include "padi/base/text.h"
#include "padi/input/input_snapshot.h"
#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/screen_evidence.h"
#include "padi/terminal/resume_state.h"
#include "padi/turns/follow_transcript.h"
#include "padi/turns/open_close.h"
#include "padi/turns/submitted.h"
#include "proto/lib/clock.h"

enum {
	/* How long the transcript is given to show a turn's start, and its end. */
	START_MS = 3000,
	END_MS = 5000,
	INTERRUPTED_END_MS = 700, /* Claude Code writes none if no token had come */
	STATE_MS = 30000,         /* how long the state is given to show a turn of the transcript */
	REOPEN_MS = 500,
	CATCH_UP_MS = 1000,
	/* A program's turn has ended when its output has paused, or has gone on for too long. */
	DRAWN_MS = 200,
	DRAWING_MS = 2000,
	ENTER_MS = 60000, /* a turn this soon after an Enter was begun by that Enter */
	CLOCK_SLACK_MS = 50,
};

static bool has_transcript(const struct agent *a)
{
	return a->definition && a->definition->transcript.path;
}

static void adopt(struct tracker *k, const struct agent *a)
{
	struct followed_agent *followed = &k->state.agent;
	bool changed = !followed->process.pid || followed->is_ready != a->ready;

	if (!followed->process.pid) {
		followed_agent_free(followed);
		*followed = (struct followed_agent){
			.process = a->process,
			.started_at = a->started_at,
			.start_offset =
			        (int64_t)terminal_observed(k->terminal)->command.finished_offset,
			.is_interactive =
			        a->definition && !agent_command_parse(&a->argv, NULL).one_shot,
		};
		memset(&k->follow, 0, sizeof k->follow);
		text_set(&k->state.death.kind, NULL);
	}
	followed->is_ready = a->ready;
	changed |= text_set(&followed->kind, a->kind);
	/* A new padi has yet to find the conversation again. */
	if (a->session_id || a->is_new) {
		changed |= text_set(&followed->session_id, a->session_id);
		changed |= text_set(&followed->transcript_path, a->transcript_path);
	}
	resume_state_set_exit(k->terminal, a->ready ? AGENT_EXIT_UNJUDGED : AGENT_EXIT_ASKED);
	if (changed)
		tracker_mark_changed(k);
}

static int64_t entered_at(const struct store *store)
{
	return store->line.entered_ms ? epoch_ms_of(store->line.entered_ms) : 0;
}

static void begin_pending(struct tracker *k, const struct store *store)
{
	int64_t now = clock_epoch_ms(), enter_at = entered_at(store);
	int64_t ended_at = clock_is_ahead(k->state.last.ended_at) ? 0 : k->state.last.ended_at;
	bool follows_enter = enter_at > MAX(ended_at, k->state.agent.started_at + CLOCK_SLACK_MS);

	k->follow.pending.began_ms = clock_now_ms();
	k->follow.pending.began_at = now;
	k->follow.pending.follows_enter = follows_enter;
	k->follow.pending.earliest_at = follows_enter && now - enter_at < ENTER_MS
	                                        ? enter_at - CLOCK_SLACK_MS
	                                        : now - START_MS;
}

static void open_by_state(struct tracker *k, const struct agent *a)
{
	struct submitted_prompt *submitted = submitted_match(k, NULL, k->follow.pending.began_at);
	struct recent_turn *turn = turn_open(k, k->follow.pending.began_at);

	turn->earliest_at = k->follow.pending.earliest_at;
	turn->turn.is_output = !has_transcript(a);
	turn->is_claimed = !k->follow.pending.follows_enter; /* no prompt is to be looked for */
	if (submitted)
		submitted_claim(k, submitted, turn);
}

static void follow_pending(struct tracker *k, const struct agent *a)
{
	int64_t age_ms = clock_now_ms() - k->follow.pending.began_ms;
	bool is_waiting = agent_phase(a) == PHASE_WAITING;
	bool follows_enter = k->follow.pending.follows_enter;

	if (!has_transcript(a)) {
		/* A program may repeat the report of its last turn's end. */
		if (!is_waiting || follows_enter || !k->state.agent.has_had_turn)
			open_by_state(k, a);
	} else if (!follows_enter && !is_waiting) {
		if (age_ms < REOPEN_MS)
			tracker_update_in(k, REOPEN_MS - age_ms);
		else
			follow_transcript_reopen(k, a->turns);
		return;
	} else if (follows_enter && age_ms < START_MS) {
		tracker_update_in(k, START_MS - age_ms);
		return;
	} else if (follows_enter && (!is_waiting || !a->session_id ||
	                             submitted_match(k, NULL, k->follow.pending.began_at))) {
		open_by_state(k, a);
	}
	k->follow.pending.began_ms = 0;
}

/* Claude Code and Codex report `idle` after an interrupt. To other programs it is a normal end. */
static enum turn_outcome infer_outcome(const struct tracker *k, const struct agent *a,
                                       const struct recent_turn *turn)
{
	if (turn->is_interrupted)
		return OUTCOME_INTERRUPTED;
	if (k->follow.idle_outcome)
		return k->follow.idle_outcome;
	if (!turn->prompt_at && turn_is_command(&turn->turn))
		return OUTCOME_DONE;
	return has_transcript(a) && (turn->prompt_at || streq(a->source, "status"))
	               ? OUTCOME_INTERRUPTED
	               : OUTCOME_DONE;
}

static void close_by_state(struct tracker *k, const struct agent *a, struct recent_turn *turn)
{
	enum turn_outcome outcome = infer_outcome(k, a, turn);

	turn->is_inferred = has_transcript(a);
	if (a->definition && turn->turn.is_output && !turn->turn.reply && outcome == OUTCOME_DONE)
		turn->turn.reply = screen_evidence_reply(a->definition, terminal_store(k->terminal),
		                                         &turn->turn.is_cut);
	turn_close(k, turn, outcome, epoch_ms_of(k->follow.idle_ms),
	           outcome == OUTCOME_FAILED && a->reported_outcome == outcome ? a->reported_message
	                                                                       : NULL);
}

/* When the running turn of an agent that waits is closed without the transcript's word. */
static int64_t closing_ms(const struct tracker *k, const struct agent *a, const struct store *store)
{
	int64_t idle_ms = k->follow.idle_ms;

	if (!has_transcript(a))
		return MIN(store->ring.last_monotonic_ms + DRAWN_MS, idle_ms + DRAWING_MS);
	if (!k->follow.has_shown_turn)
		return idle_ms + STATE_MS;
	if (turn_state_running(&k->state)->is_interrupted ||
	    (streq(a->source, "status") && !k->follow.idle_outcome))
		return idle_ms + INTERRUPTED_END_MS;
	return idle_ms + (a->session_id ? END_MS : END_MS - START_MS);
}

static void follow_running(struct tracker *k, const struct agent *a, struct recent_turn *turn,
                           const struct transcript_turn *from, bool is_signalled)
{
	const struct store *store = terminal_store(k->terminal);
	bool is_waiting = agent_phase(a) == PHASE_WAITING;

	/* With no transcript to say so, it is a new turn if the agent has waited in between. */
	if (!from && k->follow.idle_ms && (is_signalled || !is_waiting) &&
	    (store->line.entered_ms > k->follow.idle_ms || (!has_transcript(a) && !is_waiting))) {
		turn->turn.end_offset =
		        MAX(k->follow.idle_offset, (int64_t)store->line.entered_offset);
		close_by_state(k, a, turn);
		begin_pending(k, store);
		tracker_update_in(k, 0);
		return;
	}
	if (is_signalled || !is_waiting) {
		k->follow.has_shown_turn = true;
		k->follow.idle_ms = 0;
	}
	if (!is_waiting)
		return;
	if (from && from->outcome) {
		turn_close(k, turn, from->outcome, from->ended_at, NULL);
		return;
	}
	/* A screen may show the input box before it shows how the turn has ended. */
	if (!k->follow.idle_ms || (!k->follow.idle_outcome && !streq(a->source, "status")))
		k->follow.idle_outcome = a->reported_outcome;
	if (!k->follow.idle_ms) {
		k->follow.idle_ms = clock_now_ms();
		k->follow.idle_offset = (int64_t)store->ring.head;
	}
	int64_t left_ms = closing_ms(k, a, store) - clock_now_ms();

	if (left_ms > 0)
		tracker_update_in(k, left_ms);
	else
		close_by_state(k, a, turn);
}

void follow_agent(struct tracker *k, const struct agent *a)
{
	struct turn_state *state = &k->state;
	enum phase phase = agent_phase(a);

	adopt(k, a);
	bool is_signalled = phase && (int64_t)a->turn_offset > state->agent.turn_offset;

	if (!k->follow.watched_at) /* an earlier padi has opened any running turn */
		k->follow.has_shown_turn = true;
	/* An agent's own dialog, as at its start, is no turn. */
	if (!turn_state_running(state) && !k->follow.pending.began_ms &&
	    (phase == PHASE_WORKING ||
	     (is_signalled && (phase == PHASE_WAITING || !has_transcript(a)))))
		begin_pending(k, terminal_store(k->terminal));
	const struct transcript_turn *from = a->session_id ? follow_transcript(k, a->turns) : NULL;

	if (phase && !turn_state_running(state) && k->follow.pending.began_ms)
		follow_pending(k, a);
	struct recent_turn *running = turn_state_running(state);

	if (phase && running)
		follow_running(k, a, running, from, is_signalled);
	if (is_signalled)
		state->agent.turn_offset = (int64_t)a->turn_offset;
	if (!k->follow.watched_at)
		k->follow.watched_at = clock_epoch_ms();
	running = turn_state_running(state);
	agent_watch_set_total_tokens(terminal_observed(k->terminal)->agent,
	                             state->total_tokens + (running ? running->turn.tokens : 0));
}

bool follow_is_catching_up(const struct tracker *k)
{
	int64_t since_ms =
	        turn_state_running(&k->state) ? k->follow.idle_ms : k->follow.pending.began_ms;

	return since_ms && clock_now_ms() - since_ms < CATCH_UP_MS &&
	       agent_phase(terminal_agent(k->terminal)) == PHASE_WAITING;
}
