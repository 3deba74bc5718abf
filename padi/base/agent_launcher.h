/* agent_launcher.h: how an agent was started, apart from its own arguments: the wrappers that it
 * ran through, and its variables. A plain value; zero-initialised means "not examined". */
#pragma once
#include "proto/lib/strv.h"

/* In a hint, the place for the words that choose the conversation. */
#define LAUNCHER_RESUME_MARK "\1"

struct launcher {
	int64_t started_at;    /* of its first process; 0 in a record of database version 2 */
	char *command;         /* shell text that goes before the agent's words; may be NULL */
	struct strv variables; /* NAME=VALUE to set, or NAME to unset */
	bool omits_program;    /* command chooses the agent, so only the agent's arguments follow */
	bool uses_aliases;     /* the shell's aliases and functions applied to the first word */
	bool allows_chdir;     /* `env -C DIR` may be inserted after command */
	bool may_search_path;  /* if the agent's program is gone, its name may be sought in PATH */
	/* If set, the agent is started here again, and in no directory that it could have chosen: a
	 * sandbox often allows writes to the current directory. */
	char *directory;
	struct strv files; /* scripts and profiles, which must not have changed since started_at */

	char *refusal; /* why the start cannot be repeated; NULL if it can */
	char *hint;    /* with a refusal, a command for a person to run; may be NULL */
};

void launcher_free(struct launcher *l);
struct launcher launcher_dup(const struct launcher *l);

/* The stored form is a list of KEY=VALUE. Unknown keys are skipped. */
struct strv launcher_encode(const struct launcher *l);
struct launcher launcher_decode(const struct strv *fields);
