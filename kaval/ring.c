#include "kaval/ring.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

#include "kaval/backlog.h"
#include "kaval/store_alloc.h"
#include "proto/lib/clock.h"

enum { NOT_READ = 0xff, TIME_MARK_GAP_MS = 20 };

static void update_timestamps(struct store_ring *ring)
{
	atomic_store_explicit(&ring->last_monotonic_ms, clock_now_ms(), memory_order_relaxed);
	atomic_store_explicit(&ring->last_epoch_ms, clock_epoch_ms(), memory_order_relaxed);
}

static void add_time_mark(struct store *store, int64_t epoch_ms, unsigned cols, unsigned rows)
{
	*store_time_mark(store, store->time_marks) =
	        (struct store_time_mark){ store->ring.head, epoch_ms, (uint16_t)cols,
		                          (uint16_t)rows, 0 };
	store->time_marks++;
}

static const struct store_time_mark *last_time_mark(const struct store *store)
{
	return store_time_mark(store, store->time_marks - 1);
}

void ring_note_size(struct store *store, unsigned cols, unsigned rows)
{
	const struct store_time_mark *last = last_time_mark(store);

	if (!store->time_marks || last->cols != cols || last->rows != rows)
		add_time_mark(store, clock_epoch_ms(), cols, rows);
}

static void advance(struct store *store, uint64_t head)
{
	struct store_ring *ring = &store->ring;

	update_timestamps(ring);
	const struct store_time_mark *last = store->time_marks ? last_time_mark(store) : NULL;

	if (last && llabs(ring->last_epoch_ms - last->epoch_ms) >= TIME_MARK_GAP_MS)
		add_time_mark(store, ring->last_epoch_ms, last->cols, last->rows);
	atomic_store_explicit(&ring->head, head, memory_order_release);
}

void ring_note_activity(struct store *store)
{
	update_timestamps(&store->ring);
}

static void drop_before(struct store *store, uint64_t offset)
{
	backlog_save_output(store, offset);
	store->ring.tail = offset;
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
		drop_before(store, head + room.len - STORE_RING_SIZE);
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
		advance(store, head + (uint64_t)n - 1);
	else
		ring->pending_flag = NOT_READ; /* a status byte came first, or a flush did */
	return n > 0 ? (size_t)n - 1 < waiting : errno == EINTR;
}

void ring_recover(struct store *store)
{
	struct store_ring *ring = &store->ring;

	if (ring->pending_at == ring->head && ring->pending_flag == TIOCPKT_DATA &&
	    ring->pending_len)
		advance(store, ring->head + ring->pending_len);
}

void ring_trim(struct store *store, size_t keep)
{
	struct store_ring *ring = &store->ring;

	if (ring->head - ring->tail <= keep)
		return;
	drop_before(store, ring->head - keep);
	store_punch_ring(store, STORE_RING_AT, STORE_RING_SIZE, ring->head,
	                 ring->tail + STORE_RING_SIZE);
}
