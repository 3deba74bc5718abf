/* turns.h: the record of what each terminal's agent was asked, said and changed.
 *
 * A terminal that has had an agent has a tracker (tracker.h). On each change of the terminal:
 *
 *   agent_exit    closes the record of an agent that has gone
 *   follow        opens and closes turns, by the agent's state and its transcript
 *   submitted     says which prompt of kolu's has begun each turn
 *   changes       takes snapshots of the checkout
 *   complete      makes an ended turn's diff, and writes the turn to turn_log
 *   attention     says whether a person is needed
 *   notify        runs the user's command when one is
 *   outdated      says whether the agent's program has been updated, for refresh
 *   prompt_queue  submits the next prompt
 *
 * What they must remember is one value (state.h), which is saved after each change. So a new padi
 * makes the same update from the same evidence. turn_reader reads turns back. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it once the records are loaded, and before the watches start. While holds_prompts is true
 * of a tracker, which may be NULL, no new turn is submitted to it. */
void turns_start(bool (*holds_prompts)(const struct tracker *k));
/* Update the terminal's tracker now, from the sensors' last run. Returns it, or NULL if it has
 * none. */
struct tracker *turns_update(struct terminal *t);

/* These accept NULL. */

/* Whether its agent is ending or has just ended, and the cause is not known yet. */
bool turns_is_losing_agent(const struct tracker *k);
/* Whether its attention, or its last turn, is expected to change in a moment. */
bool turns_is_catching_up(const struct tracker *k);
/* Whether an agent that waits is not done yet: its turn's record is about to close, or a queued
 * prompt is about to be submitted. */
bool turns_is_between(const struct tracker *k);
/* Fails, with the cause, unless the terminal has an agent or may be about to. */
int turns_check_agent(struct terminal *t, struct error *err);
/* Add `turn` and `outcome`, of the last turn to end, to an event. */
void turns_describe_last(const struct tracker *k, struct pack *out);
