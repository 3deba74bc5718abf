/* run_queue.h: work that did not fit into one turn of the event loop. Tasks run in the order in
 * which they were added, a few in each turn, so the loop attends to its descriptors between them
 * however many there are. */
#pragma once
#include "proto/lib/list.h"
#include "proto/lib/loop.h"

/* Embedded in its owner, which sets fn and context. fn may free it, or add it again. */
struct queued_task {
	TAILQ_ENTRY(queued_task) entry;
	bool queued;
	loop_fn *fn;
	void *context;
};

/* A task that is queued already keeps its place. */
void run_queue_add(struct queued_task *task);
/* Does nothing if the task is not queued. */
void run_queue_remove(struct queued_task *task);
