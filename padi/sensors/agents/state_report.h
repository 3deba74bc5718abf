/* state_report.h: what one source says of an agent's state. A plain value. */
#pragma once
#include "padi/sensors/agents/agent.h"

enum { NAME_SIZE = 128, LINE_SIZE = 256, QUESTION_SIZE = 1024 };

struct sign {
	enum agent_state state; /* AGENT_UNKNOWN if it says nothing */
	bool of_a_turn;         /* only a turn gives it */
	bool is_loading;        /* a prompt would come too early */
	char question[QUESTION_SIZE];
};

static inline bool state_is_working(enum agent_state state)
{
	return agent_phase(&(struct agent){ .state = state }) == PHASE_WORKING;
}

/* As in a Record. */
const char *state_name(enum agent_state state);

/* Fill an array with one printable line, cut between characters if it must be. */
void line_set(char *out, size_t size, struct bytes text);
void line_format(char *out, size_t size, const char *format, ...) PRINTF(3, 4);
#define LINE_SET(array, text) line_set(array, sizeof(array), bytes_of(text))
#define LINE_FORMAT(array, ...) line_format(array, sizeof(array), __VA_ARGS__)
