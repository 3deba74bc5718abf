/* inherit_env_limits.h: which environment variables, priorities and limits a new process inherits.
 *
 * The daemons outlive the command that starts them and serve all later ones, so they inherit as
 * little as they can. A terminal takes its priority and limits from its client. */
#pragma once
#include <sys/types.h>

#include "proto/lib/strv.h"

/* Fill the empty *out with those of our variables that a daemon needs. A service passes on all of
 * its own, as its unit chose them. The list is never empty. */
void inherit_environment(struct strv *out);

/* Wipe all other variables from this process. An earlier build may have started it with them. */
void inherit_wipe_unneeded(void);

/* The next two are for a child before its exec. They allocate nothing, and do as much as the kernel
 * allows: without privilege, no priority can be raised and no hard limit lifted. */

/* Undo nice, ionice, chrt, taskset, choom, and soft limits on time, memory and file size. */
void inherit_reset_restrictions(void);
/* Copy all of those settings, and the other limits, from another process. */
void inherit_from(pid_t caller);

/* Whether the process has a restriction that we lack and that its children cannot undo: a lower
 * priority, no_new_privs, or a hard limit on time, memory or file size. False if we are more
 * restricted in any of those, or may have fewer open files or processes. */
bool inherit_is_more_restricted(pid_t pid);
