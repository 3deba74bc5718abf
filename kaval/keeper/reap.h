/* reap.h: learn how a process ended, whether or not it is our child. */
#pragma once
#include "proto/lib/exit_info.h"
#include "proto/lib/process.h"

/* The pidfd must be readable. A child is reaped. */
struct exit_info reap(int pidfd, struct process process);
/* As in "the program was killed by signal 11". The text lasts until the next call. */
const char *reap_describe(struct exit_info exit_info);
/* Whether a signal from outside ended the process, as opposed to a crash or an exit. */
bool reap_was_killed(struct exit_info exit_info);
