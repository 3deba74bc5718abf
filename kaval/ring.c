#include "kaval/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "kaval/store_alloc.h"
#include "proto/lib/clock.h"

enum { NOT_READ = 0xff };

static void update_timestamps(struct store_ring *ring)
{
	atomic_store_explicit(&ring->last_monotonic_ms, clock_now_ms(), memory_order_relaxed);
	atomic_store_explicit(&ring->last_epoch_ms, clock_epoch_ms(), memory_order_relaxed);
}

static void advance(struct store_ring *ring, uint64_t head)
{
	update_timestamps(ring);
	atomic_store_explicit(&ring->head, head, memory_order_release);
}

void ring_note_activity(struct store *store)
{
	update_timestamps(&store->ring);
}

static size_t bytes_waiting(int master)
{
	int count = 0;

	ioctl(master, FIONREAD, &count);
	return (size_t)count;
}

bool ring_has_more(int master)
{
	poll(&(struct pollfd){ master, POLLIN, 0 }, 1, 0);
	return bytes_waiting(master) > 0;
}

/* A kill between read() and the update of head would lose what was read. In packet mode the kernel
 * puts a zero byte before the data. readv puts that byte into a flag in the store, so the same
 * system call records that the read happened. Its length is stored beforehand, from FIONREAD. */
bool ring_read(struct store *store, int master)
{
	struct store_ring *ring = &store->ring;
	uint64_t head = ring->head;
	size_t waiting = bytes_waiting(master);

	if (!waiting)
		return false;
	struct bytes room = ring_span(store, head, head + MIN(waiting, RING_READ_MAX));
	volatile uint8_t *first = (uint8_t *)room.ptr;

	if (head + room.len > ring->tail + STORE_RING_SIZE)
		ring->tail = head + room.len - STORE_RING_SIZE;
	ring->pending_flag = NOT_READ;
	IN_ORDER();
	ring->pending_len = (uint32_t)room.len;
	IN_ORDER();
	ring->pending_at = head;
	IN_ORDER();
	/* Touch the pages first: with a kill pending, the kernel may abort at a page fault and drop
	 * the data. */
	first[0] = first[room.len - 1] = 0;

	struct iovec parts[] = { { &ring->pending_flag, 1 }, { (void *)room.ptr, room.len } };
	ssize_t n = readv(master, parts, COUNT(parts));
	if (n > 1)
		advance(ring, head + (uint64_t)n - 1);
	else
		ring->pending_flag = NOT_READ; /* a status byte came first, or a flush did */
	return n > 0 ? (size_t)n - 1 < waiting : errno == EINTR;
}

void ring_recover(struct store *store)
{
	struct store_ring *ring = &store->ring;

	if (ring->pending_at == ring->head && ring->pending_flag == TIOCPKT_DATA &&
	    ring->pending_len)
		advance(ring, ring->head + ring->pending_len);
}

void ring_trim(struct store *store, size_t keep)
{
	struct store_ring *ring = &store->ring;

	if (ring->head - ring->tail <= keep)
		return;
	ring->tail = ring->head - keep;
	size_t head = ring->head % STORE_RING_SIZE, tail = ring->tail % STORE_RING_SIZE;
	if (head > tail) {
		store_punch(store, STORE_RING_AT + head, STORE_RING_AT + STORE_RING_SIZE);
		head = 0;
	}
	store_punch(store, STORE_RING_AT + head, STORE_RING_AT + tail);
}
