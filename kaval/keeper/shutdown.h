/* shutdown.h: what a TERM, HUP or INT means to the keeper.
 *
 * It cannot tell a stray signal from a shutdown or a logout, so it goes by the shells: it stays for
 * as long as one lives. If all end within two minutes of the signal, it asks padi to save
 * everything and stop the daemons, and does that itself if padi does not. */
#pragma once

/* stop ends all three daemons. */
void shutdown_listen(void (*stop)(void));
/* Call it when a terminal has ended. */
void shutdown_reconsider(void);
