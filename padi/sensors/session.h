/* sensors/session.h: a terminal's own processes, which are those in the session that its root
 * process leads. One that has left the session, as a daemon does, is no longer the terminal's. */
#pragma once
#include "proto/lib/process.h"

struct session {
	struct process root;
	int signo;     /* 0 for none. SIGCONT follows SIGHUP, as in a real hang-up */
	size_t living; /* the result: how many processes it had that we may signal */
};

/* The session of that process, if it is not the root's; else one whose root has pid 0. */
struct session session_apart(struct process process, struct process root);
/* Signal the processes of each, in one pass over the process table. No two may have the same root.
 * Sorts the array. */
void session_signal_all(struct session **sessions, size_t count);
