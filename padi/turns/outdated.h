/* outdated.h: whether an agent's program has been updated on disk since the agent started.
 *
 * The first reading of its files (agent_program.h) is stored with the tracker, so a later padi
 * compares with the same. They are read again when inotify reports a change to one, and when a
 * client lists the terminals, as inotify does not see a folder above them being renamed. */
#pragma once
#include "padi/turns/tracker.h"

/* Call it on each update. */
void outdated_update(struct tracker *k);
void outdated_free(struct tracker *k);

/* The rest accept NULL. */

/* As of the last reading. */
bool outdated_is_marked(const struct tracker *k);
/* Read the files again, unless that was done within age_ms. */
void outdated_recheck(struct tracker *k, int64_t age_ms);
/* Whether a reading is due or under way. */
bool outdated_is_pending(const struct tracker *k);
