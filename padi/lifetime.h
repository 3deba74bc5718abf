/* lifetime.h: ending all three daemons, when asked to and after a time with nothing to serve. */
#pragma once
#include <stdbool.h>

void lifetime_init(void);
/* Call it whenever the clients or the active terminals may have changed. */
void lifetime_check_idle(void);

/* While held, the daemons stay although nothing else needs them. */
void lifetime_hold(bool held);
