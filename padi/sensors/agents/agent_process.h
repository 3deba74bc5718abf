/* agent_process.h: find the agent in a process group. Reading another process's arguments can block
 * on its memory, so this is for a thread. */
#pragma once
#include "padi/sensors/agents/agent_command.h"

struct agent_process {
	/* The agent's outermost process. If there is no agent, the group's oldest; else pid 0. */
	struct process outer;
	int64_t started_at;
	struct agent_invocation cli;
	/* The rest is set only if cli.definition is. */
	struct strv argv;     /* of outer, as one would type it */
	struct process inner; /* the agent itself, if outer is a wrapper such as npx; else outer */
	pid_t namespace_pid;  /* inner's pid in its own PID namespace */
	struct strv env;      /* inner's HOME and definition->settings */
	char *directory;      /* inner's */
};

/* *out starts zeroed. */
void agent_process_find(pid_t group, struct agent_process *out);
void agent_process_free(struct agent_process *proc);
/* In epoch milliseconds. */
int64_t agent_process_start_time(struct process p);
