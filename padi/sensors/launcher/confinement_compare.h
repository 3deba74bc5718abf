/* confinement_compare.h: compare what the kernel lets two processes do. A process can add to its
 * restrictions, but can neither drop nor hide them. Every call blocks. */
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

/* The name of the first property, among those aspects, in which pid differs from reference; or
 * NULL. A property that we cannot read, such as a set-uid program's namespaces, is skipped. */
const char *confinement_difference(pid_t pid, pid_t reference, unsigned aspects);
/* Whether pid runs a supervisor: a system program, such as bwrap or sudo, that changes its own
 * credentials and then waits outside the sandbox that it made. */
bool confinement_is_supervisor(pid_t pid);
