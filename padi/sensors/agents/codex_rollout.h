/* codex_rollout.h: the files in which Codex keeps a thread (its word for a conversation).
 *
 * The first is sessions/Y/M/D/rollout-TIME-THREAD.jsonl. Each rewind starts another,
 * rollout-TIME-THREAD_ROLLOUT.jsonl, and the newest is the one in use. After a rewind or a fork the
 * new file does not repeat the history, but names the rollout that has it. An unused rollout is
 * compressed, and has the suffix ".zst", until its thread is resumed. */
#pragma once
#include "padi/sensors/agents/agent_files.h"

/* Select the thread that a rollout belongs to. Returns false if path is not a rollout's. */
bool codex_rollout_select(struct transcript *t, const char *path);
/* The rollouts of one thread, or of all if id is NULL, oldest first. The caller frees. */
struct strv codex_rollout_list(const char *home, const char *id);
/* Read what is new in t->path. */
void codex_rollout_follow(struct transcript *t, const char *home);
