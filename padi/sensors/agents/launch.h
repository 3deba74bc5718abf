/* sensors/agents/launch.h: what the adapters know of starting their agents. */
#pragma once
#include "proto/lib/strv.h"

/* Whether a shell command line starts an agent that has an adapter. */
bool agent_is_command(const char *line);
/* Fill the empty *out with the words that start it again: argv with its flags, but without any
 * prompt or earlier conversation, on that conversation, or on a new one if session_id is NULL.
 * False if that cannot be done, as for a one-shot or an unknown kind. */
bool agent_resume_command(const char *kind, const struct strv *argv, const char *session_id,
                          struct strv *out);
