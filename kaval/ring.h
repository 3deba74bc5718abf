/* ring.h: move a PTY's output into the store's ring so that no kill can lose a byte. */
#pragma once
#include <sys/types.h>

#include "proto/store/layout.h"

/* The most that one ring_read adds. */
enum { RING_READ_MAX = 4 * KIB };

/* The master is non-blocking and in packet mode. Returns the bytes added; 0 if there were none but
 * another try may find some; -EAGAIN if there are none; -EIO if nobody has the other end open. */
ssize_t ring_read(struct store *store, int master);
/* Count the bytes that a predecessor had read when it was killed. */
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
