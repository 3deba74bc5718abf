/* watch/changes.h: the change feed, which mirrors `kolu ls`. */
#pragma once
#include "padi/watch/queue.h"
#include "padi/watch/reported_state.h"

/* Append what has changed of a terminal that has just been updated. t is NULL if it has been
 * removed. Lowers *due_ms to when a change that is held back may go. */
void changes_look(struct queue *q, struct reported_state *s, const struct terminal *t,
                  unsigned news, int64_t *due_ms);
/* For a new feed: take every terminal as it is now for reported. */
void changes_begin(void);
/* Append an event for each listed terminal in the scope, and add each to the open list `out`.
 * snapshot is as in struct logged. */
void changes_snapshot(struct queue *q, const struct scope *scope, bool with_urgency,
                      int64_t snapshot, struct pack *out);
