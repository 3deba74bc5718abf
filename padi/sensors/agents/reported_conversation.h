/* reported_conversation.h: the conversation that an agent names in its OSC 7577 reports. Only the
 * id is taken from a report; the command that resumes the agent is still kolu's own. */
#pragma once
#include "padi/sensors/agents/state_report.h"
#include "proto/store/reader.h"

/* A plain value. Zero-initialised has seen no report. */
struct reported_conversation {
	char id[NAME_SIZE]; /* empty if the latest report was a clear, or if there was none */
	uint64_t revision;  /* changes with each report of that process; 0 if there was none */
	uint64_t offset;    /* of the last report that was read, of any process */
	pid_t pid;
};

/* pid is the agent's in its own namespace, and its output starts at that offset. image and head are
 * the store's. Returns whether there was a new report. */
bool reported_conversation_update(struct reported_conversation *r,
                                  const struct definition *definition, pid_t pid, uint64_t start,
                                  const struct store *store, struct bytes image,
                                  const struct screen_head *head);
