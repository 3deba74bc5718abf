/* wake_in_shell.h: start the saved agent again in a terminal whose shell still runs. */
#pragma once
#include "padi/terminal/wake_state.h"

/* Each takes one step, and then finishes the wake or has its timer run again. */

/* If the directory is still missing, the terminal stays as it is, with its notice. */
void wake_in_shell_await_directory(struct wake *w, const struct terminal *t);
/* Check the agent, and type its command once the shell is at its prompt. */
void wake_in_shell_restart(struct wake *w, struct terminal *t);
