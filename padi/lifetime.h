/* lifetime.h: ending all three daemons, when asked to and after a time with nothing to serve. */
#pragma once
#include "proto/wire/server.h"

void lifetime_init(void);
/* Call it whenever the clients or the active terminals may have changed. */
void lifetime_check_idle(void);

void verb_stop(struct call *call);
