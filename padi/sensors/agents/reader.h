/* reader.h: the code that finds and reads conversations where a definition's paths cannot. `[agent]
 * reader` names one. Each function may be NULL, and runs on a thread. */
#pragma once
#include "padi/sensors/agents/agent_files.h"

struct reader {
	/* Find the conversation and bring af->transcript up to date, in place of conversation_read.
	 */
	void (*read_files)(struct agent_files *af);
	/* As reader_read_conversation, for a transcript that is not JSONL. */
	void (*read_conversation)(struct transcript *t, int64_t started_at);
};

extern const struct reader reader_claude, reader_codex, reader_gemini, reader_opencode;

/* Bring af->transcript up to date. */
void reader_read_files(struct agent_files *af);
/* Read the conversation whose id and path *t has, after the agent that started at that time has
 * gone. */
void reader_read_conversation(const struct definition *definition, struct transcript *t,
                              int64_t started_at);
