/* session_signal.h: signal a terminal's processes, which are those in the session that its root
 * process leads. A process that has left the session, as a daemon does, is no longer the
 * terminal's. */
#pragma once
#include "proto/lib/process.h"

struct process_session {
	struct process root;
	int signo;     /* 0 for none. SIGCONT follows SIGHUP, as in a real hang-up */
	size_t living; /* the result: how many of its processes we could signal */
};

/* The session that a sandbox made for a process under root. Its root has pid 0 if there is none. */
struct process_session session_of_sandbox(struct process process, struct process root);
/* Signal all the sessions in one pass over the process table. No two may have the same root. Sorts
 * the array. */
void session_signal_all(struct process_session **sessions, size_t count);
