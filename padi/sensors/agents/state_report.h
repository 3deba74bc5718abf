/* state_report.h: what one source of evidence, such as the title, says of an agent's state. */
#pragma once
#include "padi/base/text.h"
#include "padi/sensors/agents/agent.h"

/* The sizes of the arrays that hold text from an agent. TEXT_SET_LINE fills them. */
enum { NAME_SIZE = 128, LINE_SIZE = 256, QUESTION_SIZE = 1024 };

struct state_report {
	enum agent_state state; /* AGENT_UNKNOWN if the source says nothing */
	bool implies_turn;      /* it would not say this unless a turn had begun */
	bool is_loading;        /* the agent cannot take a prompt yet */
	bool is_new;            /* its conversation is an empty one */
	char question[QUESTION_SIZE];
	enum turn_outcome outcome; /* of the last turn, if the source says so */
	char failure[LINE_SIZE];   /* why that failed, if the screen says so */
	int background;            /* how many tasks or shells run beside the turn */
	char retry[LINE_SIZE];     /* why the agent is repeating a request, if it is */
	char name[LINE_SIZE];      /* of the conversation, if a title has that */
	const char *rule; /* the name of the definition's rule that gave the state, or NULL */
	bool is_slow;     /* that rule took too long, so nothing else is known */
};
