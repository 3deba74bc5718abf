/* state_decision.h: choose an agent's state from its evidence. The first of these decides:
 *   1. an OSC 7501 report, or else the title, that says working or blocked;
 *   2. an open dialog, on the screen or in the files;
 *   3. a report or title that says waiting;
 *   4. the state in the files, or else on the screen.
 * The files then refine "thinking" into tool use or background work. If that work is only a shell,
 * such as a server, the agent is waiting. */
#pragma once
#include "padi/sensors/agents/screen_evidence.h"
#include "padi/sensors/agents/transcript.h"

struct state_decision {
	enum agent_state state;
	const char *source; /* "status", "title", "files", "screen" or "none" */
	const char *reason;
	const char *rule; /* the name of the definition's rule that has decided, or NULL */
	char question[QUESTION_SIZE];
};

void state_decision_make(const struct screen_evidence *e, const struct transcript_facts *files,
                         struct state_decision *out);
