/* process_chain.h: the processes from a terminal's root process down to its agent. */
#pragma once
#include "padi/sensors/agents/agent_process.h"

struct process_chain {
	/* The process whose command started the agent: from the root down, the first that is
	 * confined, or is neither a shell nor a runner. Its pid is 0 if the agent does not descend
	 * from the root. */
	struct process leader;
	bool leader_is_agent;
	struct strv argv, env; /* the leader's; env is empty if it cannot be read */
	bool is_retitled;      /* the leader has overwritten its arguments with a title */
	pid_t parent;          /* the leader's; 0 if the leader is the root */
	struct strv code;      /* the -c arguments of the shells above the leader */

	/* How the leader is more restricted than a new shell's command, or NULL. If this is set,
	 * the leader is inside a sandbox, and nothing in its memory can be trusted. */
	const char *restriction;
	bool is_root_confined, is_agent_confined;
	bool is_agent_wrapper; /* the agent's outer process has confined its inner one */
	bool has_nested_shell; /* an interactive shell other than the root is above the agent */
	bool is_shell_inside;  /* an interactive shell is the leader, or is below it */
};

/* Blocks. *out starts zeroed. */
void process_chain_read(struct process root, const struct agent_process *proc,
                        struct process_chain *out);
void process_chain_free(struct process_chain *c);
/* Whether a program only finds and starts another, as npx and mise do. */
bool process_chain_is_runner(const char *path);
