/* inherit.h: what a process takes from the one that asked for it.
 *
 * The daemons outlive the verb that starts them and serve all later ones, so they keep as little of
 * it as they can. A terminal takes its priority and limits from its own caller instead. */
#pragma once
#include <sys/types.h>

#include "proto/lib/strv.h"

/* Fill the empty *out with those of our variables that a daemon needs. A service passes on all of
 * its own, as its unit chose them. The list is never empty. */
void inherit_environment(struct strv *out);

/* Wipe all the others from this process, which an earlier build may have started with them. */
void inherit_wipe_unneeded(void);

/* These two are for a child before its exec. They allocate nothing, and do as much as the kernel
 * allows: without privilege, no priority can be raised and no hard limit lifted. */

/* Undo nice, ionice, chrt, taskset, choom, and soft limits on time, memory and file size. */
void inherit_shed_restrictions(void);
/* Take all of those, and the other limits, from another process. */
void inherit_from(pid_t caller);

/* Whether the process has a restriction that we lack and that its children can never shed: a lower
 * priority, no_new_privs, or a hard limit on time, memory or file size. False if we are worse off
 * in any of those, or may have fewer open files or processes. */
bool inherit_is_more_restricted(pid_t pid);
