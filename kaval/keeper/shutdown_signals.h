/* shutdown_signals.h: how the keeper handles TERM, HUP and INT.
 *
 * It cannot tell an accidental signal from a shutdown or a logout, so it stays while any terminal
 * lives. If all end within two minutes of the signal, it asks padi to save everything and stop the
 * daemons. If padi does not, the keeper stops them itself. */
#pragma once

/* stop ends all three daemons. */
void shutdown_listen(void (*stop)(void));
/* Call it when a terminal has ended. */
void shutdown_check(void);
