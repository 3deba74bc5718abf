#include "kaval/lifecycle.h"

#include <malloc.h>

#include "kaval/input.h"
#include "kaval/ring.h"
#include "kaval/viewer.h"
#include "proto/lib/fd.h"

enum { HEAP_TRIM_MS = 250, QUIET_RING_BYTES = 256 * KIB };

static void on_heap_trim_due(void *context UNUSED)
{
	malloc_trim(0);
}

static void compact(void *context)
{
	static struct timer heap_timer = { .fn = on_heap_trim_due };
	struct terminal *t = context;
	uint64_t head = t->store->ring.head;
	bool quiet = head == t->compacted_offset;

	if (!output_is_idle(t)) {
		timer_start(&t->compact_timer, COMPACT_MS);
		return;
	}
	/* In a flood, history is replaced too fast for compression to be worth it. */
	if (head - t->compacted_offset < QUIET_RING_BYTES &&
	    emulator_compact(&t->emulator, quiet)) {
		run_queue_add(&t->compact_task);
		return;
	}
	t->compacted_offset = head;
	if (!quiet || t->emulator.changed) {
		output_publish(t);
		timer_start(&t->compact_timer, COMPACT_MS);
		return;
	}
	ring_trim(t->store, QUIET_RING_BYTES);
	input_trim(t->store);
	timer_ensure(&heap_timer, HEAP_TRIM_MS);
}

static void on_compact_due(void *context)
{
	struct terminal *t = context;

	run_queue_add(&t->compact_task);
}

static void on_writable(void *context)
{
	terminal_flush_input(context);
	viewers_update(context);
}

void lifecycle_start(struct terminal *t)
{
	t->started = true;
	io_event_init(&t->writable, t->fds[KEEPER_FD_MASTER], EV_WRITE | EV_ET, on_writable, t);
	timer_init(&t->compact_timer, on_compact_due, t);
	t->compact_task = (struct queued_task){ .fn = compact, .context = t };

	t->store->viewers = 0;
	ring_recover(t->store);
	input_recover(t->store);
	emulator_open(&t->emulator, t->store);
	output_start(t);
}

void lifecycle_free(struct terminal *t)
{
	output_stop(t);
	io_event_free(&t->writable);
	timer_free(&t->compact_timer);
	timer_free(&t->continue_timer);
	run_queue_remove(&t->compact_task);
	emulator_close(&t->emulator);
	store_unmap(t->store);
	for (int i = 0; i < KEEPER_TERMINAL_FDS; i++)
		closep(&t->fds[i]);
	TAILQ_REMOVE(&terminals, t, entry);
	free(t);
}
