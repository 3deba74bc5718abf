/* suspend.h: what happens when a terminal's root process stops, as at Ctrl+Z.
 *
 * A viewer that has a shell to return to (`kolu run`) gets the last output and then `suspended`,
 * and attaches again at `fg`. Without such a viewer nobody would continue the process, so kaval
 * does, unless it was stopped with SIGSTOP from outside. */
#pragma once
#include "kaval/terminal.h"

/* The keeper says that a signal has stopped this process, which need not be a terminal's. */
void suspend_note_stop(pid_t pid, int signo);
/* The suspend key has been typed. A keeper that is not the process's parent reports no stop. */
void suspend_note_key(struct terminal *t);
/* Continue the root process and its group, if it is stopped. */
void suspend_end(struct terminal *t);
