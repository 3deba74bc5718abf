/* own_terminal.h: the caller's terminal, where $KAVAL_TERMINAL_ID is wrong. Codex runs the tools of
 * all its windows in one daemon, so they inherit the id of the terminal that started that. */
#pragma once
#include "clients/common/command.h"

/* Under that daemon, make --parent and --ignore-self mean the terminal that shows the tool's
 * conversation, and refuse to change the terminal that the variable names in its place. Anywhere
 * else, and for a command line that does not use the variable's value, it does nothing. */
int own_terminal_correct(struct invocation *in, struct error *err);
