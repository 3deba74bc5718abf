/* codex_terminal.h: find the caller's terminal when $KAVAL_TERMINAL_ID is wrong. Codex runs the
 * tools of all its windows in one daemon, so they inherit the id of the terminal that started the
 * daemon. */
#pragma once
#include "clients/common/command.h"

/* Under that daemon, make --parent and --ignore-self refer to the terminal that shows the tool's
 * conversation, and refuse to change the terminal that the variable names. It does nothing
 * elsewhere, or if the command line does not use the variable's value. */
int codex_terminal_correct(struct invocation *in, struct error *err);
