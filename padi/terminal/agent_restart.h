/* agent_restart.h: an agent that was killed while its shell lived on, as the out-of-memory
 * killer leaves one. It is started again at that shell's prompt, so the shell keeps its jobs. */
#pragma once
#include "padi/link/kaval.h"
#include "padi/terminal/terminal.h"

/* Runs the sensors, if the terminal is active and has a saved agent. */
bool stranded_agent(struct terminal *t);
/* Whether its agent waits for a directory instead. It is started in the same way. */
bool stranded_is_deferred(const struct terminal *t);

/* The line that starts it at that prompt. The caller frees. NULL if there is none. */
char *stranded_command(const struct terminal *t);
/* Type that line, on the conditions of pty_writeIf. Returns 1 if done is to follow, 0 if the
 * prompt is not ready yet, or fails. */
int stranded_type(struct terminal *t, kaval_done *done, void *context, struct error *err);
