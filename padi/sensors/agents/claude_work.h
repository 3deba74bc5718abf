/* sensors/agents/claude_work.h: Claude Code's task list and workflow, which have files of their
 * own. */
#pragma once
#include "padi/sensors/agents/reading.h"

void claude_read_tasks(struct transcript *t, const char *home);

/* result is what a tool returned. The latest workflow that one has launched is followed. */
void claude_note_workflow(struct transcript *t, const json_t *result, int64_t at);
void claude_read_workflow(struct reading *r);
