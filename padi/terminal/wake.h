/* wake.h: bring a terminal back under its id: a shell in its directory, below its saved history,
 * and in that its agent, if it had one. No other command is ever run again. A terminal that is
 * active is left as it is, except in the cases of agent_restart.h. */
#pragma once
#include "padi/link/kaval.h"
#include "padi/terminal/terminal.h"

/* t is NULL if it has been removed, and then there is an error. */
typedef void wake_done(void *context, const struct terminal *t, const struct error *err);

struct wake_request {
	struct strv caller; /* the environment of whoever asks */
	pid_t caller_pid;
	/* For an agent whose directory cannot be entered. Either way the agent is remembered. */
	enum { WAKE_SHELL_AT_HOME, WAKE_AGENT_OR_FAIL } fallback;
	/* prompt_run, of padi/input, which is a layer above this one. */
	int (*type_command)(struct terminal *t, const char *command, kaval_done *done,
	                    void *context, struct error *err);
	wake_done
	        *done; /* runs once the agent is ready or has failed, never from inside the call */
	void *context;
};

/* Takes request.caller. */
void wake_terminal(const struct terminal *t, struct wake_request request);
