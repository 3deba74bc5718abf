/* watchdog.h: under systemd, tell the manager that the keeper runs, and hold the worker to the same
 * patience. */
#pragma once

void watchdog_start(void);
