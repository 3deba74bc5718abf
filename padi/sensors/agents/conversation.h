/* conversation.h: find an agent's conversation from the paths in its definition, and read it.
 *
 * The agent names its conversation in a pid file or an OSC 7577 report. Until it does, that is the
 * one on its command line. If it names none, or may name an earlier one, transcript_pairing.h
 * chooses. */
#pragma once
#include "padi/sensors/agents/agent_files.h"

/* Bring af->transcript up to date. This blocks. */
void conversation_read(struct agent_files *af);
