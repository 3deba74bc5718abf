/* keeper_control.h: padi's control connection to the keeper. While it cannot connect, padi retries
 * with a back-off, and starts a keeper unless one holds the lock: through systemd if padi is a
 * service, else directly. */
#pragma once
#include "proto/lib/error.h"

/* changed is called when keeper_is_ready or keeper_problem may have changed, and whenever a worker
 * becomes ready. */
void keeper_monitor_start(void (*changed)(void));

/* Start no keeper from now on, as padi is exiting. */
void keeper_disable_restart(void);

/* Whether a keeper holds every terminal, and has passed us a copy. */
bool keeper_is_ready(void);
/* Why the last keeper did not start, or NULL. */
const char *keeper_problem(void);

/* Ask the keeper to end itself and its worker. Fails if the request cannot be sent. Otherwise done
 * is called, with failure NULL if both have ended. */
int keeper_stop(void (*done)(const char *failure), struct error *err);
