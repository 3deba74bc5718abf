/* agent_command.h: recognise and rewrite the command that starts an agent. */
#pragma once
#include "proto/lib/strv.h"

/* Whether a shell command line starts an agent that has an adapter and will read the keyboard. */
bool agent_command_matches(const char *line);
/* Fill the empty *out with the command that resumes a conversation, or starts a new one if
 * session_id is NULL. It has argv's flags, but not its prompt or its choice of conversation.
 * Returns false if there is no such command, as for a one-shot or an unknown kind. */
bool agent_command_resume(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out);
/* The directory that a flag such as -C names, if argv ran in `from`, or NULL. The caller frees. */
char *agent_command_directory(const struct strv *argv, const char *from);
/* Rewrite argv, which was run in the directory `from`, to be run in `to`. Its relative paths become
 * absolute, and a flag that names the working directory gets the value `to`. */
void agent_command_relocate(struct strv *argv, const char *from, const char *to);
