/* inherit.h: what a process takes from the one that asked for it.
 *
 * The daemons outlive the verb that starts them and serve all later ones, so they keep as little of
 * it as they can. A terminal takes its priority and limits from its own caller instead. */
#pragma once
#include <sys/types.h>

#include "proto/base/strv.h"

/* Fill the empty *out with those of our variables that a daemon needs. A service passes on all of
 * its own, as its unit chose them. The list is never empty. */
void inherit_environment(struct strv *out);

/* Wipe all the others from this process, which an earlier build may have started with them. */
void inherit_wipe_unneeded(void);

/* These two are for a child before its exec. They allocate nothing, and do as much as the kernel
 * allows: without privilege, no priority can be raised and no hard limit lifted. */

/* Undo nice, ionice, chrt and taskset. */
void inherit_default_scheduling(void);
/* Take those four, the resource limits and the OOM score's adjustment from another process. */
void inherit_from(pid_t caller);

/* Whether the process has a restriction that we lack and that its children can never shed: a lower
 * priority, or no_new_privs. False if we have one of those that it lacks. */
bool inherit_is_more_restricted(pid_t pid);
