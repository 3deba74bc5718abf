/* stop.h: end the daemons, on request or after a time with nothing to serve. They are idle when
 * there is no client, active terminal, unsaved screen or named watch. A systemd service stays when
 * idle. */
#pragma once
#include "proto/verbs/server.h"

void stop_init(void);
/* Call it whenever the clients may have changed. */
void stop_check_idle(void);
int stop_exit_status(void);

/* End all three daemons, and answer the call. It is refused if terminals are active, unless they
 * are to be killed or parked. */
void stop_request(struct call *call, bool kills, bool parks);
/* A shutdown has ended the terminals: save everything, and end all three daemons. */
void stop_after_shutdown(void);
/* Save everything, and then end padi alone. */
void stop_padi_alone(void);
