/* transcript_turn.h: the latest turns of a conversation, as an agent's files record them. */
#pragma once
#include "padi/base/turn_outcome.h"
#include "proto/lib/base.h"

/* Times are in epoch ms, and 0 if unknown. Any of the strings may be NULL. */
struct transcript_turn {
	int64_t prompt_at; /* identifies the turn. 0 if the part of the file that was read starts
	                      later */
	int64_t first_tool_at, ended_at;
	int64_t tokens; /* the input and output of all its requests */
	enum turn_outcome outcome;
	bool is_command;        /* a command of the agent's own, which has not reached the model */
	bool is_limited;        /* it has failed for a rate limit */
	bool is_cut;            /* the start of the reply has been dropped */
	char *prompt;           /* NULL if the agent began the turn by itself */
	char *reply;            /* all its messages, with a blank line between them */
	size_t last_message_at; /* an offset in reply */
	char *error;
};

enum { TRANSCRIPT_TURNS = 16 };

/* Newest first, and all zero past the oldest. Zero-initialised is empty. */
struct transcript_turns {
	struct transcript_turn at[TRANSCRIPT_TURNS];
};

void transcript_turns_free(struct transcript_turns *turns);
struct transcript_turns transcript_turns_dup(const struct transcript_turns *turns);
/* Begin a new turn, in place of the oldest. */
void transcript_turns_push(struct transcript_turns *turns, int64_t prompt_at);

/* Append a message. One that repeats the last is ignored, as agents write some rows twice. */
void transcript_turn_add_message(struct transcript_turn *turn, const char *text);
/* What the agent showed last: its error, or else its last message. May be NULL. */
const char *transcript_turn_last_words(const struct transcript_turn *turn);
