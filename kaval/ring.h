/* ring.h: move a PTY's output into the store's ring so that no kill can lose a byte. */
#pragma once
#include "proto/store/layout.h"

/* The most that one ring_read adds. */
enum { RING_READ_MAX = 4 * KIB };

/* The master must be non-blocking and in packet mode. Read once, and return whether more may be
 * waiting already. Output that arrives later makes a new edge for epoll. */
bool ring_read(struct store *store, int master);
/* Whether the master has output, once the kernel has passed on all that was written. That means
 * waiting for a kernel thread, so this is not for every read. */
bool ring_has_more(int master);
/* Tell readers that output is still coming, although none has been read just now. */
void ring_note_activity(struct store *store);
/* The terminal has this size for the output that follows. */
void ring_note_size(struct store *store, unsigned cols, unsigned rows);
/* Count a read that the last worker had made, but not recorded, when it was killed. */
void ring_recover(struct store *store);
/* Keep only the last keep bytes. */
void ring_trim(struct store *store, size_t keep);

/* The bytes from offset from up to offset to, or up to where the ring wraps. */
static inline struct bytes ring_span(const struct store *store, uint64_t from, uint64_t to)
{
	size_t at = from % STORE_RING_SIZE;

	return (struct bytes){ store_at(store, STORE_RING_AT + at),
		               MIN(to - from, STORE_RING_SIZE - at) };
}
