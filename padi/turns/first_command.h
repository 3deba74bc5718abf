/* first_command.h: notice that the command which a terminal was made with could not be run. */
#pragma once
#include "padi/terminal/terminal.h"

/* Says what the shell printed, if that command is the last to have ended and its status is 126 or
 * 127. Otherwise NULL. The caller frees. */
char *first_command_failure(const struct terminal *t);
