/* sensors/launcher/chain.h: the processes from a terminal's root down to its agent, and which of
 * them is the command that started it all. Every call blocks. */
#pragma once
#include "padi/sensors/agents/identify.h"

struct chain {
	/* The first process that is no shell or package runner, or that is confined. It may be the
	 * agent. Its pid is 0 if the agent does not descend from the root. */
	struct process leader;
	struct strv argv, env; /* the leader's; env is empty if it cannot be read */
	bool is_retitled;      /* the leader has written over its arguments */
	pid_t parent;          /* the leader's; 0 if it is the root */
	struct strv code;      /* what the shells above the leader were given by -c */

	/* How the leader differs from what a new shell's command gets; NULL if it does not. If it
	 * does, it is inside the sandbox, so that nothing in its memory can be believed. */
	const char *restriction;
	bool is_root_confined;
	bool is_agent_confined;
	bool is_agent_wrapper; /* the agent's outermost process has confined its inner one */
	bool has_nested_shell; /* an interactive shell other than the root stands above the agent */
	bool is_shell_inside;  /* that shell is the leader, or below it */
};

/* *out starts zeroed. */
void chain_read(struct process root, const struct identity *who, struct chain *out);
void chain_free(struct chain *c);

/* Whether a program of that name only finds and starts another, as npx and mise do. */
bool chain_is_runner(const char *name);
/* If argv starts a shell with -c, the code; else NULL. */
const char *chain_shell_code(const struct strv *argv);
bool chain_is_interactive_shell(const struct strv *argv);
