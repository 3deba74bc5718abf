#include "kaval/run_queue.h"

#include "proto/lib/clock.h"

enum { TURN_US = 100 }; /* no task is started later than this */

static TAILQ_HEAD(, queued_task) tasks = TAILQ_HEAD_INITIALIZER(tasks);
static loop_fn on_turn;
static struct timer timer = { .fn = on_turn };

static void on_turn(void *context UNUSED)
{
	int64_t end_us = clock_read_us(CLOCK_MONOTONIC) + TURN_US;

	for (struct queued_task *task; (task = TAILQ_FIRST(&tasks));) {
		run_queue_remove(task);
		task->fn(task->context);
		if (clock_read_us(CLOCK_MONOTONIC) >= end_us)
			break;
	}
	if (!TAILQ_EMPTY(&tasks))
		timer_ensure(&timer, 0);
}

void run_queue_add(struct queued_task *task)
{
	if (task->queued)
		return;
	task->queued = true;
	TAILQ_INSERT_TAIL(&tasks, task, entry);
	timer_ensure(&timer, 0);
}

void run_queue_remove(struct queued_task *task)
{
	if (task->queued)
		TAILQ_REMOVE(&tasks, task, entry);
	task->queued = false;
}
