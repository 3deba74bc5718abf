/* conversation.h: find an agent's conversation from the paths in its definition, and read it.
 *
 * If the agent has a pid file, that names the conversation. Otherwise it is the one that the
 * command line names, and from then on whichever transcript_pairing.h chooses. */
#pragma once
#include "padi/sensors/agents/agent_files.h"

/* Bring af->transcript up to date. This blocks. */
void conversation_read(struct agent_files *af);
