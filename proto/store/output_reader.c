/* The part of reader.h that copies raw output and its times. */
#include "proto/store/reader.h"

/* The ring, or its overflow. */
struct ring_view {
	struct bytes memory;
	const _Atomic uint64_t *head, *tail;
};

static struct ring_view ring_of(const struct store *store)
{
	return (struct ring_view){ { store_at(store, STORE_RING_AT), STORE_RING_SIZE },
		                   &store->ring.head,
		                   &store->ring.tail };
}

static struct ring_view overflow_of(const struct store *store)
{
	return (struct ring_view){ { store_at(store, STORE_OVERFLOW_AT), STORE_OVERFLOW_SIZE },
		                   &store->backlog.overflow_head,
		                   &store->backlog.overflow_tail };
}

/* As store_read_output, from one ring. */
static uint64_t copy_out(struct ring_view ring, uint64_t from, size_t max, struct buf *out)
{
	uint64_t tail = *ring.tail, head = *ring.head;
	size_t before = out->len, size = ring.memory.len;

	from = MAX(from, tail);
	if (from >= head)
		return from;
	size_t len = MIN(MIN(head - from, max), size), at = from % size;
	size_t until_wrap = MIN(len, size - at);
	buf_add(out, ring.memory.ptr + at, until_wrap);
	buf_add(out, ring.memory.ptr, len - until_wrap);

	atomic_thread_fence(memory_order_acquire);
	tail = *ring.tail;
	if (tail <= from)
		return from;
	size_t overwritten = MIN(tail - from, len);
	if (overwritten < len)
		memmove(out->ptr + before, out->ptr + before + overwritten, len - overwritten);
	out->len -= overwritten;
	return tail;
}

uint64_t store_oldest_offset(const struct store *store)
{
	/* kaval moves the overflow's head first, and the ring's tail after it. */
	uint64_t ring_tail = store->ring.tail;

	return store->backlog.overflow_head < ring_tail
	               ? ring_tail
	               : MIN(ring_tail, store->backlog.overflow_tail);
}

uint64_t store_read_output(const struct store *store, uint64_t from, size_t max, struct buf *out)
{
	size_t before = out->len;

	if (from >= store->ring.tail && copy_out(ring_of(store), from, max, out) == from)
		return from;
	out->len = before;
	uint64_t ring_tail = store->ring.tail, at = from;

	if (store_oldest_offset(store) < ring_tail)
		at = copy_out(overflow_of(store), from, max, out);
	size_t len = out->len - before;

	if (!len)
		return copy_out(ring_of(store), from, max, out);
	if (copy_out(ring_of(store), at + len, max - len, out) != at + len)
		out->len = before + len;
	return at;
}

bool store_read_output_at(const struct store *store, uint64_t from, size_t max, struct buf *out)
{
	size_t before = out->len;

	if (from >= store_oldest_offset(store) && store_read_output(store, from, max, out) == from)
		return true;
	out->len = before;
	return false;
}

/* The number of the oldest of count marks that kaval is not about to overwrite. */
static uint64_t oldest_time_mark(uint64_t count)
{
	enum { NEAR_OVERWRITING = 16 };

	return count - MIN(count, STORE_TIME_MARKS - NEAR_OVERWRITING);
}

/* The number of the mark that is in force at offset, or else of the oldest. */
static uint64_t find_time_mark(const struct store *store, uint64_t count, uint64_t offset)
{
	uint64_t n = count;

	while (n > oldest_time_mark(count) && store_time_mark(store, --n)->offset > offset)
		continue;
	return n;
}

int64_t store_output_time(const struct store *store, uint64_t offset, bool *is_exact)
{
	uint64_t count = store->time_marks;
	struct store_time_mark mark = *store_time_mark(store, find_time_mark(store, count, offset));

	*is_exact = count && mark.offset <= offset;
	return count ? mark.epoch_ms : store->ring.last_epoch_ms;
}

uint64_t store_output_since(const struct store *store, int64_t epoch_ms)
{
	uint64_t count = store->time_marks, offset = store->ring.head;

	for (uint64_t n = count;
	     n > oldest_time_mark(count) && store_time_mark(store, --n)->epoch_ms >= epoch_ms;)
		offset = store_time_mark(store, n)->offset;
	return offset;
}

void store_read_time_marks(const struct store *store, uint64_t from, uint64_t to, struct buf *out)
{
	uint64_t count = store->time_marks, last_offset = from;
	uint64_t oldest = oldest_time_mark(count), n = find_time_mark(store, count, from);

	while (n > oldest && store_time_mark(store, n - 1)->offset == from) /* resizes */
		n--;
	for (uint64_t first = n; n < count; n++) {
		struct store_time_mark mark = *store_time_mark(store, n);

		if (n == first)
			mark.offset = from;
		else if (mark.offset >= to || mark.offset < last_offset)
			break;
		last_offset = mark.offset;
		buf_add(out, &mark, sizeof mark);
	}
}
