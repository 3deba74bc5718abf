/* sensors/session.h: a terminal's own processes, which are those in the session that its root
 * process leads. One that has left the session, as a daemon does, is no longer the terminal's. */
#pragma once
#include "proto/base/process.h"

/* Send a signal (0 for none) to each that lives. Returns how many there were that we may signal. */
size_t session_signal(struct process root, int signo);
