/* agent_exit.h: close the record of an agent that has gone, and tell a crash from a wanted exit.
 *
 * The cause is judged from the state of the terminal, the status that its shell reports, and
 * whether anyone has just typed. The transcript is then read once more, as it may have turns, or
 * the end of one, that were not seen: padi may have been away. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it for a tracker that has been loaded, before the sensors first run. */
void agent_exit_restore(struct tracker *k);
/* Call it on each update. Returns true while the agent that is followed is not the one in the
 * foreground, and has not been dealt with. */
bool agent_exit_update(struct tracker *k);
/* Whether it has gone, and the cause is still being found. */
bool agent_exit_is_pending(const struct tracker *k);
/* Fails, with ERR_AGENT_DIED, if a prompt would go to the shell that a dead agent has left. */
int agent_exit_check(const struct tracker *k, struct error *err);
