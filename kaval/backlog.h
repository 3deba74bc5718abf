/* backlog.h: keep the output that padi has yet to copy to its log (struct store_backlog).
 *
 * kaval never waits for padi. The backlog has a bound, past which the oldest of it goes, and the
 * log records a gap. So that a flood does not get there while padi restarts, or outrun a slow disk,
 * a large backlog *paces* its terminal: the PTY is read at about a megabyte a second. That ends
 * when padi catches up, or has made no progress for ten seconds. */
#pragma once
#include "kaval/scrollback.h"

/* Keep the output from an offset on, and the history from a line on, as keeps (enum store_keep)
 * says. Frees the output that need no longer be kept. */
void backlog_set(struct store *store, unsigned keeps, uint64_t offset, uint64_t line);
/* Call it before the ring's tail moves to that offset. */
void backlog_save_output(struct store *store, uint64_t until);
/* Call it before a larger screen is published, and after a smaller one. image_max is the most that
 * an image of that size can take. */
void backlog_make_room(struct store *store, size_t image_max);
static inline bool backlog_has_overflowed(const struct store *store)
{
	return store->backlog.overflow_tail < store->backlog.overflow_head;
}

/* Whether there is enough of it for padi to write now, rather than at its next round. */
bool backlog_is_due(const struct scrollback *history);

/* Zero at first, and again whenever padi has made progress. */
struct pacing {
	int64_t began_ms;
	uint64_t offset; /* the output so far at the last pause */
};
bool backlog_is_pacing(const struct scrollback *history, struct pacing *p);
/* How long to pause before the terminal's next turn. */
int64_t backlog_pause_ms(const struct scrollback *history, struct pacing *p);
