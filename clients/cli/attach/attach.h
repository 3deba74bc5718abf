/* attach.h: show a terminal, or the fleet view, for `attach` and `create --attach`. */
#pragma once
#include "clients/common/command.h"

/* Fails unless stdin and stdout are a terminal, and any --escape names a key. */
int attach_check(const struct invocation *in, struct error *err);
/* reference names a terminal, or is NULL. Inside a kolu terminal, this has the window that shows it
 * switch, if that can be done. Returns the exit status, or -1. */
int attach_show(struct invocation *in, const char *reference, struct error *err);
