#include "padi/turns/state.h"

#include "padi/base/text.h"

void turn_state_init(struct turn_state *state)
{
	*state = (struct turn_state){ 0 };
	TAILQ_INIT(&state->turns);
	TAILQ_INIT(&state->submitted);
	TAILQ_INIT(&state->queue);
}

void turn_state_drop_turn(struct turn_state *state, struct recent_turn *turn)
{
	TAILQ_REMOVE(&state->turns, turn, entry);
	turn_free(&turn->turn);
	tree_snapshot_free(&turn->earlier);
	tree_snapshot_free(&turn->first);
	tree_snapshot_free(&turn->after);
	buf_free(&turn->diff);
	free(turn);
}

void turn_state_drop_submitted(struct turn_state *state, struct submitted_prompt *prompt)
{
	TAILQ_REMOVE(&state->submitted, prompt, entry);
	free(prompt->text);
	free(prompt);
}

void turn_state_drop_queued(struct turn_state *state, struct queued_prompt *prompt)
{
	TAILQ_REMOVE(&state->queue, prompt, entry);
	free(prompt->text);
	free(prompt->kind);
	free(prompt);
}

void followed_agent_free(struct followed_agent *agent)
{
	free(agent->kind);
	free(agent->session_id);
	free(agent->transcript_path);
	*agent = (struct followed_agent){ 0 };
}

void turn_state_free(struct turn_state *state)
{
	struct recent_turn *turn, *next_turn;
	struct submitted_prompt *submitted, *next_submitted;
	struct queued_prompt *queued, *next_queued;

	TAILQ_FOREACH_SAFE(turn, &state->turns, entry, next_turn)
		turn_state_drop_turn(state, turn);
	TAILQ_FOREACH_SAFE(submitted, &state->submitted, entry, next_submitted)
		turn_state_drop_submitted(state, submitted);
	TAILQ_FOREACH_SAFE(queued, &state->queue, entry, next_queued)
		turn_state_drop_queued(state, queued);
	followed_agent_free(&state->agent);
	free(state->cursor.session_id);
	free(state->death.kind);
	free(state->unseen.detail);
	free(state->dialog.id);
	tree_snapshot_free(&state->snapshot);
	turn_state_init(state);
}

void turn_state_redact(struct turn_state *state)
{
	struct recent_turn *turn;
	struct submitted_prompt *submitted;

	TAILQ_FOREACH(turn, &state->turns, entry)
		turn_redact(&turn->turn);
	TAILQ_FOREACH(submitted, &state->submitted, entry)
		text_set(&submitted->text, "");
	text_set(&state->unseen.detail, NULL);
}

struct recent_turn *turn_state_running(const struct turn_state *state)
{
	struct recent_turn *last = TAILQ_LAST(&state->turns, recent_turns);

	return last && last->stage == STAGE_RUNNING ? last : NULL;
}

struct recent_turn *turn_state_find_turn(const struct turn_state *state, int64_t number)
{
	struct recent_turn *turn;

	TAILQ_FOREACH(turn, &state->turns, entry)
		if (turn->turn.number == number)
			break;
	return turn;
}

struct queued_prompt *turn_state_find_queued(const struct turn_state *state, int64_t ticket)
{
	struct queued_prompt *prompt;

	TAILQ_FOREACH(prompt, &state->queue, entry)
		if (prompt->ticket == ticket)
			break;
	return prompt;
}

int64_t turn_state_count_queued(const struct turn_state *state)
{
	const struct queued_prompt *prompt;
	int64_t count = 0;

	TAILQ_FOREACH(prompt, &state->queue, entry)
		count++;
	return count;
}

void turn_state_add_receipt(struct turn_state *state, int64_t token, int64_t result)
{
	memmove(state->receipts + 1, state->receipts,
	        sizeof state->receipts - sizeof *state->receipts);
	state->receipts[0] = (struct call_receipt){ token, result };
}

int64_t turn_state_find_receipt(const struct turn_state *state, int64_t token)
{
	for (size_t i = 0; i < STATE_RECEIPTS; i++)
		if (state->receipts[i].token == token)
			return state->receipts[i].result;
	return 0;
}
