/* base/launcher.h: all that stands around an agent's own words when it is started: the programs
 * that it runs through, and its variables. A plain value; zero-initialised means "not examined". */
#pragma once
#include "proto/lib/strv.h"

/* In a hint, the place for the words that choose the conversation. */
#define LAUNCHER_RESUME_MARK "\1"

struct launcher {
	int64_t started_at; /* of its first process; 0 in a record from before launchers were saved
	                     */
	char *command; /* shell text that goes before the agent's words; NULL if there is none */
	bool omits_program; /* that command names the agent itself, and takes only its arguments */
	struct strv variables; /* NAME=VALUE to set, or NAME to unset */
	bool uses_aliases;     /* the shell's aliases and functions applied to its first word */
	bool may_move; /* the command runs any words that follow it, inside its sandbox if it has
	                  one */
	bool may_search_path; /* if the agent's program has moved, its name may stand for it */
	/* Where it was started. If set, it is started there again, and nothing that the agent could
	 * have chosen is used: a sandbox often lets its occupant write to the current directory. */
	char *directory;
	struct strv files; /* scripts and profiles, which must not have changed since started_at */

	char *refusal; /* why it cannot be repeated; NULL if it can */
	char *hint;    /* with a refusal, a command for a person to run; may be NULL */
};

void launcher_free(struct launcher *l);
struct launcher launcher_dup(const struct launcher *l);

/* Its stored form: a list of KEY=VALUE. Unknown keys are skipped. */
struct strv launcher_encode(const struct launcher *l);
struct launcher launcher_decode(const struct strv *fields);
