/* sleep.h: put a terminal to sleep. Its record and screen are saved and flushed first, as the
 * hang-up makes programs clear the screen. If that fails, the terminal stays as it is. */
#pragma once
#include "padi/terminal/terminal.h"

/* t is NULL if it has been removed, and then there is an error. */
typedef void sleep_done(void *context, const struct terminal *t, const struct error *err);
/* done never runs from inside this call. */
void sleep_terminal(const struct terminal *t, sleep_done *done, void *context);
