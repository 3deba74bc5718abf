/* exit_cause.h: whether a terminal's end was wanted. One that nobody closed is parked. */
#pragma once
#include "padi/db/record.h"
#include "padi/sensors/observed.h"

/* Whether a shell's status says that its command died of a HUP, TERM or KILL. */
bool exit_cause_is_killed_status(int status);
/* Whether someone has just typed, and so may have caused what followed. */
bool exit_cause_follows_input(const struct observed *o);
/* Whether the root process was ended from outside, as by a shutdown or the out-of-memory killer. */
bool exit_cause_is_external(const struct record *r, const struct observed *o,
                            struct exit_info exit_info);
/* Whether the command that it was made with is itself a shell. */
bool exit_cause_runs_a_shell(const struct record *r);
