/* wake.h: bring a terminal back under its id: a shell in its directory, below its saved
 * history, and in that its agent, if it had one. No other command is ever run again. */
#pragma once
#include "padi/terminal/terminal.h"

/* t is NULL if it has been removed, and then there is an error. */
typedef void wake_done(void *context, const struct terminal *t, const struct error *err);

/* For an agent whose directory cannot be entered. Either way the agent is remembered. */
enum wake_fallback { WAKE_SHELL_AT_HOME, WAKE_AGENT_OR_FAIL };

/* Moves *caller, the environment of whoever asks. done runs once the agent is ready or has failed,
 * and never from inside this call. A terminal that is active is left as it is, unless its agent is
 * stranded, or was waiting for a directory that is now back. */
void wake_terminal(const struct terminal *t, struct strv *caller, pid_t caller_pid,
                   enum wake_fallback fallback, wake_done *done, void *context);
