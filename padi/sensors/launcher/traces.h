/* sensors/launcher/traces.h: what ran before a chain's leader and became it by exec, leaving no
 * process and nothing that the kernel shows. Its traces are in the command line, in the leader's
 * variable `_` (the file that the shell ran), and in that file if it is a script. Every call
 * blocks. */
#pragma once
#include "padi/sensors/launcher/chain.h"

struct traces {
	char *launcher;        /* the name of one that cannot be repeated; NULL if none was found */
	struct strv variables; /* the names of those that were set or unset on the way */
	bool shows_flags;      /* a command line gave the agent a flag that a resume should keep */
	/* A file with the agent's name that is not the running program, as a version manager's shim
	 * is, and how many of the agent's first arguments it has added. NULL if there was none. */
	char *shim;
	size_t shim_arguments;
};

/* lines are the command lines that may have started the leader in that directory. *out starts
 * zeroed. */
void traces_find(const struct chain *chain, const struct identity *who, const struct strv *lines,
                 const char *directory, struct traces *out);
void traces_free(struct traces *t);
