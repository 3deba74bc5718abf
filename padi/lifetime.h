/* lifetime.h: the three ways in which padi leaves of its own accord: for a successor, when asked to
 * stop, and after a time with nothing to serve. */
#pragma once
#include "proto/wire/server.h"

void lifetime_init(struct root *root);
/* Call it whenever the clients or the active terminals may have changed. */
void lifetime_check_idle(void);

void verb_upgrade(struct call *call);
void verb_stop(struct call *call);
