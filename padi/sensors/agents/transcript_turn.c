#include "padi/sensors/agents/transcript_turn.h"

enum { REPLY_MAX = 8 * MIB };

static void turn_free(struct transcript_turn *turn)
{
	free(turn->prompt);
	free(turn->reply);
	free(turn->error);
	*turn = (struct transcript_turn){ 0 };
}

void transcript_turns_free(struct transcript_turns *turns)
{
	for (size_t i = 0; i < TRANSCRIPT_TURNS; i++)
		turn_free(&turns->at[i]);
}

struct transcript_turns transcript_turns_dup(const struct transcript_turns *turns)
{
	struct transcript_turns copy = *turns;

	for (struct transcript_turn *turn = copy.at; turn < copy.at + TRANSCRIPT_TURNS; turn++) {
		turn->prompt = xstrdup(turn->prompt);
		turn->reply = xstrdup(turn->reply);
		turn->error = xstrdup(turn->error);
	}
	return copy;
}

void transcript_turns_push(struct transcript_turns *turns, int64_t prompt_at)
{
	turn_free(&turns->at[TRANSCRIPT_TURNS - 1]);
	memmove(turns->at + 1, turns->at, sizeof turns->at - sizeof *turns->at);
	turns->at[0] = (struct transcript_turn){ .prompt_at = prompt_at };
}

void transcript_turn_add_message(struct transcript_turn *turn, const char *text)
{
	if (turn->reply && streq(turn->reply + turn->last_message_at, text))
		return;
	AUTO(freep) char *earlier = turn->reply;
	bool keeps_earlier = earlier && strlen(earlier) + strlen(text) <= REPLY_MAX;

	turn->is_cut |= earlier && !keeps_earlier;
	turn->reply = keeps_earlier ? xasprintf("%s\n\n%s", earlier, text) : xstrdup(text);
	turn->last_message_at = strlen(turn->reply) - strlen(text);
}

const char *transcript_turn_last_words(const struct transcript_turn *turn)
{
	return turn->error ? turn->error : turn->reply ? turn->reply + turn->last_message_at : NULL;
}
