/* sensors/launcher/confinement.h: what the kernel says that a process may do, compared with
 * another. A process can add to these restrictions, but it can neither shed nor hide them. Every
 * call blocks. */
#pragma once
#include "proto/lib/process.h"

enum {
	/* Namespaces, the root directory, seccomp filters and the capability bounding set. */
	CONFINEMENT_ISOLATION = 1,
	/* User, groups, capabilities and no_new_privs. */
	CONFINEMENT_CREDENTIALS = 2,
	/* Control group, limits, priority, security label and tracer. kolu's own daemons may differ
	 * from a terminal in these. */
	CONFINEMENT_RESOURCES = 4,
	CONFINEMENT_ALL = 7,
};

/* Names the first of those aspects in which pid differs from reference, or is NULL. A fact that the
 * kernel hides from us, as it does the namespaces of a set-uid program, is passed over. */
const char *confinement_difference(pid_t pid, pid_t reference, unsigned aspects);
/* Whether pid runs a system program, such as bwrap or sudo, that changes its own credentials and
 * then waits outside the sandbox that it has made. */
bool confinement_is_supervisor(pid_t pid);
