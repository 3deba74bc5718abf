/* watch/supervision.h: the events that tell a supervisor about agents, with their holds and nags.
 */
#pragma once
#include "padi/watch/queue.h"
#include "padi/watch/reported_state.h"

/* Append what a queue of states or turns has to say of a terminal that has just been updated.
 * Lowers *due_ms to when its next hold or nag falls due. */
void supervision_look(struct queue *q, const struct reported_state *s, unsigned news,
                      int64_t *due_ms);
/* Append an event for each agent that has held a wanted state, oldest first, and add each to the
 * open list `out`, unless that is NULL. snapshot is as in struct logged. */
void supervision_snapshot(struct queue *q, int64_t snapshot, struct pack *out);
/* Every sighting, by the start of its episode, and then NULL. The caller frees the list. */
const struct reported_state **supervision_oldest_first(void);
