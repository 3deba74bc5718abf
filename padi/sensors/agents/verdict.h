/* sensors/agents/verdict.h: an agent's state, from all that is known of it. */
#pragma once
#include "padi/sensors/agents/status.h"
#include "padi/sensors/agents/transcript.h"

/* What the terminal shows of the present process. A plain value. */
struct evidence {
	struct status status;
	struct sign title, controls;
	bool has_keyboard; /* it has asked for pastes to be marked */
	bool starting;     /* its title or files may be ahead of its interface */
};

struct verdict {
	enum agent_state state;
	const char *source; /* "status", "title", "files", "screen" or "none" */
	const char *reason;
	char question[QUESTION_SIZE];
};

void verdict_reach(const struct evidence *e, const struct transcript_facts *files,
                   struct verdict *out);
