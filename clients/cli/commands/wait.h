/* commands/wait.h: what `wait` and `debrief` share. */
#pragma once
#include "clients/common/command.h"

/* Wait for a condition as --until spells it, with the further arguments in args, and report.
 * Returns as a command's run does. */
int wait_perform(struct invocation *in, const char *until, struct pack *args, struct error *err);
