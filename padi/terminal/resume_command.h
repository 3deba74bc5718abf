/* resume_command.h: the command line that starts a saved agent again, or why there is none. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

#define RESUME_PANE_REFUSAL "another program started it through tmux"

/* Whether argv starts an agent of that kind, in its interactive mode. */
bool resume_is_possible(const char *kind, const struct strv *argv);
/* The line, quoted for any of the shells. The caller frees. NULL if there is no agent, or it is
 * refused. */
char *resume_command(const struct saved_agent *a);
/* The directory in which to run that line. May be NULL. */
const char *resume_directory(const struct saved_agent *a);
/* If the agent must not be started again, a notice that says why and what to run instead; else
 * NULL. The caller frees. */
char *resume_refusal(const struct saved_agent *a);
/* Fails if no definition says how to resume the agent, which the user can mend. */
int resume_check_definition(const struct saved_agent *a, struct error *err);
/* How it was first started, for people to read. The caller frees. NULL if that is not known. */
char *resume_describe_start(const struct saved_agent *a);
