#include "kaval/compaction.h"

#include <malloc.h>

#include "kaval/input.h"
#include "kaval/ring.h"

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

void compaction_init(struct terminal *t)
{
	timer_init(&t->compact_timer, on_compact_due, t);
	t->compact_task = (struct queued_task){ .fn = compact, .context = t };
}
