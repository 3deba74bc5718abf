/* sensors/agents/codex_rollout.h: the files in which Codex keeps a thread (its word for a
 * conversation). The first is sessions/Y/M/D/rollout-TIME-THREAD.jsonl. Each rewind begins another,
 * rollout-TIME-THREAD_ROLLOUT.jsonl, and the newest is the one in use. That file, like the first of
 * a fork, does not repeat the history: it names the rollout that has it. A rollout that lies unused
 * is compressed, and gains ".zst", until its thread is resumed. */
#pragma once
#include "padi/sensors/agents/reading.h"

/* Turn to the thread that a rollout belongs to. False if path is no rollout's. */
bool codex_rollout_choose(struct transcript *t, const char *path);
/* Pass on the rollouts of one thread, or of all if id is NULL, the newest first. */
void codex_rollout_list(const char *home, const char *id, reading_found *each, void *context);
/* Read what is new in t->path. */
void codex_rollout_follow(struct transcript *t, const char *home);
