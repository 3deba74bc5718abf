/* kill.h: end a terminal's processes, and then remove its record. */
#pragma once
#include "padi/terminal/terminal.h"

/* err is as for hangup_done (padi/terminal/hangup.h). It never runs from inside kill_terminal. */
typedef void kill_done(void *context, const char *id, int32_t pid, const struct error *err);

void kill_terminal(const struct terminal *t, kill_done *done, void *context);
