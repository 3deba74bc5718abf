/* wake.h: bring a terminal back under its id: a shell in its directory, below its saved history,
 * and in that its agent, if it had one. No other command is ever run again. A terminal that is
 * active is left as it is, except in the cases of agent_restart.h. */
#pragma once
#include "padi/connections/kaval.h"
#include "padi/terminal/terminal.h"

struct wake_request {
	struct strv caller; /* the environment of whoever asks */
	pid_t caller_pid;
	/* For an agent whose directory cannot be entered. Either way the agent is remembered. */
	enum { WAKE_SHELL_AT_HOME, WAKE_AGENT_OR_FAIL } fallback;
	/* For a terminal whose program was the agent: start the agent in that place again, with no
	 * shell, and with this umask. */
	bool keeps_launch;
	mode_t umask;
	/* Always shell_prompt_run, passed in because padi/input is a higher layer. */
	int (*type_command)(struct terminal *t, const char *command, kaval_done *done,
	                    void *context, struct error *err);
	/* Runs once the agent is ready or has failed, and never from inside wake_terminal. */
	terminal_done *done;
	void *context;
};

/* Takes request.caller. */
void wake_terminal(const struct terminal *t, struct wake_request request);
