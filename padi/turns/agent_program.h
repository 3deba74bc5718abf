/* agent_program.h: the files that a running agent was started from, as they are now. Every call but
 * the first two blocks.
 *
 * The *command* is the file that a restart would run: usually a link on the PATH, or a shim. The
 * *script* is what an interpreter was given, if the agent runs in one; behind a shim or npx it is
 * not the command. A process keeps no trace of which script it has read, so these two are compared
 * with how they were when the agent was first seen. A native program is compared with what the
 * kernel says that the process runs. */
#pragma once
#include "padi/terminal/terminal.h"

/* A copy of what the record and the sensors say, for a thread. */
struct agent_program {
	struct process process;
	int64_t started_at;
	struct saved_agent saved;
	char *default_path; /* for a process whose own PATH cannot be read; may be NULL */
};

/* The terminal must have an agent with a definition. */
struct agent_program agent_program_of(const struct terminal *t);
void agent_program_free(struct agent_program *p);

struct agent_program_reading {
	int64_t identity;  /* of the command and the script; never 0 */
	bool is_replaced;  /* a native program that it runs is no longer at its path */
	bool is_newer;     /* the command or the script was put there after the agent had started */
	struct strv paths; /* the links and files on which the reading rests; the caller frees */
};

/* *out starts zeroed. */
void agent_program_read(const struct agent_program *p, struct agent_program_reading *out);
/* Fails unless the command is there and whole. With `runs`, it must also answer --version, which an
 * installation that lacks other files does not. env is the agent's. */
int agent_program_check(const struct agent_program *p, const struct strv *env, bool runs,
                        struct error *err);
