/* claude_teammate.h: find the conversation of a teammate in Claude Code's teams. A teammate writes
 * no file in sessions/, but the rows of its transcript repeat two names from its command line. */
#pragma once
#include "padi/sensors/agents/agent_files.h"

/* Select that conversation in af->transcript, with its path. home is Claude Code's folder. It does
 * nothing for a process that is not a teammate. This blocks. */
void claude_teammate_select(struct agent_files *af, const char *home);
