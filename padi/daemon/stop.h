/* stop.h: ending all three daemons, when asked to and after a time with nothing to serve.
 * A systemd service stays when idle, and tells the watchdog that its loop still turns. */
#pragma once
#include <stdbool.h>

void lifetime_init(void);
/* Call it whenever the clients or the active terminals may have changed. */
void lifetime_check_idle(void);
int lifetime_exit_status(void);

/* Save everything, and then end padi alone. */
void lifetime_leave(void);
/* After a shutdown has ended the terminals: save everything, and end all three daemons. */
void lifetime_stop_all(void);

/* While held, the daemons stay although nothing else needs them. */
void lifetime_hold(bool held);
