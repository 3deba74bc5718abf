/* agent_restart.h: the two cases in which a wake starts a saved agent in a terminal that is active.
 * The command is typed at the shell's prompt, so the shell keeps its jobs. */
#pragma once
#include "padi/terminal/terminal.h"

/* Whether the agent was killed, or has crashed, while its shell lived on. This runs the sensors. */
bool agent_restart_after_kill(struct terminal *t);
/* Whether the last wake could not enter the agent's directory, and so started only a shell. */
bool agent_restart_is_deferred(const struct terminal *t);
/* The line that starts the agent at that prompt. The caller frees. NULL if there is none. */
char *agent_restart_command(const struct terminal *t);
/* Set terminal_is_restarting. */
void agent_restart_set_under_way(struct terminal *t, bool is_under_way);
