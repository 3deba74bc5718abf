#include "kaval/backlog.h"

#include "kaval/store_alloc.h"
#include "proto/lib/clock.h"

enum {
	DUE_BYTES = 256 * KIB,
	/* The 10 MiB from here to the bound last for the ten seconds of pacing. */
	PACING_BYTES = 6 * MIB,
	PACED_BYTES_PER_MS = 1000,
	PAUSE_MAX_MS = 64,
};

static void drop_overflow_before(struct store *store, uint64_t offset)
{
	struct store_backlog *b = &store->backlog;
	uint64_t tail = b->overflow_tail;

	if (!backlog_has_overflowed(store) || offset <= tail)
		return;
	b->overflow_tail = MIN(offset, b->overflow_head);
	if (backlog_has_overflowed(store))
		store_punch_ring(store, STORE_OVERFLOW_AT, STORE_OVERFLOW_SIZE, tail, offset);
	else
		store_punch(store, STORE_OVERFLOW_AT, STORE_OVERFLOW_AT + STORE_OVERFLOW_SIZE);
}

void backlog_set(struct store *store, unsigned keeps, uint64_t offset, uint64_t line)
{
	store->backlog.offset = offset;
	store->backlog.line = line;
	IN_ORDER();
	store->backlog.keeps = keeps;
	drop_overflow_before(store, keeps & KEEP_OUTPUT ? offset : UINT64_MAX);
}

void backlog_save_output(struct store *store, uint64_t until)
{
	struct store_backlog *b = &store->backlog;
	uint64_t from = MAX(store->ring.tail, b->offset);

	if (!(b->keeps & KEEP_OUTPUT) || !b->has_overflow || until <= from)
		return;
	if (b->overflow_head < from) { /* what it holds would not join up */
		drop_overflow_before(store, UINT64_MAX);
		b->overflow_tail = from;
		b->overflow_head = from;
	}
	if (until > b->overflow_tail + STORE_OVERFLOW_SIZE)
		b->overflow_tail = until - STORE_OVERFLOW_SIZE;
	IN_ORDER();
	static_assert(STORE_OVERFLOW_SIZE % STORE_RING_SIZE == 0,
	              "it wraps only where the ring does");
	for (uint64_t at; (at = b->overflow_head) < until;) {
		size_t len = MIN(until - at, STORE_RING_SIZE - at % STORE_RING_SIZE);

		memcpy(store_at(store, STORE_OVERFLOW_AT + at % STORE_OVERFLOW_SIZE),
		       store_at(store, STORE_RING_AT + at % STORE_RING_SIZE), len);
		b->overflow_head = at + len;
	}
}

void backlog_make_room(struct store *store, size_t image_max)
{
	size_t list_max =
	        sizeof(struct store_slot) + STORE_LIVE_BLOCKS * sizeof(struct store_block);

	store->backlog.has_overflow = store_slot_at(1) + list_max + image_max <= STORE_OVERFLOW_AT;
	if (!store->backlog.has_overflow)
		drop_overflow_before(store, UINT64_MAX);
}

static uint64_t kept_output(const struct store *store)
{
	const struct store_backlog *b = &store->backlog;

	return b->keeps & KEEP_OUTPUT ? store->ring.head - MIN(store->ring.head, b->offset) : 0;
}

bool backlog_is_due(const struct scrollback *history)
{
	return kept_output(history->store) >= DUE_BYTES ||
	       scrollback_keeps_more_than(history, DUE_BYTES);
}

bool backlog_is_pacing(const struct scrollback *history, struct pacing *p)
{
	const struct store *store = history->store;
	uint64_t output_max = store->backlog.has_overflow ? PACING_BYTES : STORE_RING_SIZE / 2;

	if (!(store->backlog.keeps & KEEP_PACING) ||
	    (kept_output(store) <= output_max &&
	     !scrollback_keeps_more_than(history, PACING_BYTES)))
		return false;
	if (!p->began_ms)
		*p = (struct pacing){ clock_now_ms(), store->ring.head };
	return clock_now_ms() - p->began_ms < clock_env_ms("KOLU_TEST_PACING_MS", 10000);
}

int64_t backlog_pause_ms(const struct scrollback *history, struct pacing *p)
{
	if (!backlog_is_pacing(history, p))
		return 0;
	uint64_t read = history->store->ring.head - p->offset;

	p->offset += read;
	return (int64_t)MIN(1 + read / PACED_BYTES_PER_MS, PAUSE_MAX_MS);
}
