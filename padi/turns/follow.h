/* follow.h: keep the record of a running agent's turns.
 *
 * A turn is taken from the transcript, and ends once both that and the agent's state say so. The
 * state alone must do for a program that has no transcript, and for an agent whose files are late
 * or cannot be found:
 *
 *   idle -> pending     The state shows a turn that the transcript does not.
 *   pending -> running  The transcript has it; or it has waited in vain, and an Enter explains it.
 *   pending -> idle     The agent waits again, and nothing shows that it was a turn.
 *   running -> idle     The agent waits, and the transcript has the end or has been waited for. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it on each update while the terminal has an agent, and no earlier one is still followed. */
void follow_agent(struct tracker *k, const struct agent *a);
/* Whether the agent waits, but the record of its turn is expected to change in a moment. */
bool follow_is_catching_up(const struct tracker *k);
