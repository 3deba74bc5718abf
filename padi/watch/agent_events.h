/* agent_events.h: makes the supervision feed's events (FILTER_STATES), and FILTER_TURNS's. */
#pragma once
#include "padi/watch/queue.h"
#include "padi/watch/reported_state.h"

/* Append a terminal's events, after reported_state_update has returned delta. Lowers *due_ms to
 * when its next transition or nag is due. */
void agent_events_update(struct queue *q, const struct reported_state *s, unsigned delta,
                         int64_t *due_ms);
/* Append an event for each agent that has held a wanted state for long enough, oldest first. */
void agent_events_snapshot(struct queue *q, const struct snapshot *snapshot);
