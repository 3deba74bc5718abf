/* sleep.h: put a terminal to sleep. Its record and screen are saved and flushed first, as the
 * hang-up makes programs clear the screen. If that fails, the terminal stays as it is. */
#pragma once
#include "padi/terminal/terminal.h"

/* done never runs from inside this call. */
void sleep_terminal(const struct terminal *t, terminal_done *done, void *context);
