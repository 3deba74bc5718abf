/* keepalive.h: under systemd, tell the manager's watchdog that the keeper runs, and check the other
 * daemons as often. */
#pragma once

void keepalive_start(void);
