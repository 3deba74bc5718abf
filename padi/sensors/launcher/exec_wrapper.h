/* exec_wrapper.h: find a launcher, such as `nice`, that became the chain's leader by exec, and so
 * left no process. The evidence is in the command line, in the leader's variable `_` (the file that
 * the shell ran), and in that file if it is a script. */
#pragma once
#include "padi/sensors/launcher/process_chain.h"

struct exec_wrapper {
	char *launcher;        /* the name of one that cannot be repeated; NULL if none was found */
	struct strv variables; /* the names of the variables that were set or unset on the way */
	bool shows_flags;      /* a command line gave the agent a flag that a resume should keep */
	/* A file that has the agent's name but is not the running program, such as a version
	 * manager's shim, or NULL; and how many of the agent's first arguments it added. */
	char *shim;
	size_t shim_arguments;
};

/* lines are the command lines that may have started the leader. Blocks. *out starts zeroed. */
void exec_wrapper_find(const struct process_chain *chain, const struct agent_process *proc,
                       const struct strv *lines, const char *directory, struct exec_wrapper *out);
void exec_wrapper_free(struct exec_wrapper *wrapper);
