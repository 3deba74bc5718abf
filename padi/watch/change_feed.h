/* change_feed.h: makes the events of the change feed, which mirrors `kolu ls`. */
#pragma once
#include "padi/watch/queue.h"
#include "padi/watch/reported_state.h"

/* Append a terminal's changes, after reported_state_update has returned delta. t is NULL if the
 * terminal has been removed. Lowers *due_ms to when a delayed change may be reported. */
void change_feed_update(struct queue *q, struct reported_state *s, const struct terminal *t,
                        unsigned delta, int64_t *due_ms);
/* For a new feed: treat the present state of every terminal as reported. */
void change_feed_reset(void);
/* Append an event for each listed terminal in the scope. */
void change_feed_snapshot(struct queue *q, const struct scope *scope, bool with_urgency,
                          const struct snapshot *snapshot);
