/* job_queue.h: a limit on how much work of one kind is under way at once.
 *
 * A queue has a fixed number of slots, and grants them in the order in which they were asked for.
 * Most callers need a slot for exactly one job, and use job_queue_run. Work that has several steps
 * holds a slot from job_queue_acquire to job_queue_release. All calls are made on the event loop.
 * A queue needs only its limit: `static struct job_queue probes = { .limit = 2 };` */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/loop.h"

struct job_queue {
	size_t limit;
	/* The rest is private, and starts as zero. */
	size_t held;
	TAILQ_HEAD(, job_slot) waiting;
};

/* A request for a slot. It starts as zero, and can be used again after job_queue_release. */
struct job_slot {
	enum { JOB_SLOT_UNUSED, JOB_SLOT_WAITING, JOB_SLOT_HELD } state;
	TAILQ_ENTRY(job_slot) entry;
	struct job_queue *queue;
	loop_fn *granted;
	void *context;
};

/* Call granted once the slot is held: from inside this call if a slot is free, and otherwise from
 * inside another holder's job_queue_release. */
void job_queue_acquire(struct job_queue *queue, struct job_slot *slot, loop_fn *granted,
                       void *context);
/* Give the slot back, or stop waiting for it. Does nothing if the slot is unused. */
void job_queue_release(struct job_slot *slot);

/* Call job_spawn as soon as a slot is free. done never runs from inside this call. The result is
 * needed only to withdraw the job, and is valid until done is called. */
struct queued_job *job_queue_run(struct job_queue *queue, job_work *work, job_done *done,
                                 void *context);
/* Cancel a job that has not started; its done never runs. Returns false if the job has started,
 * in which case done is still to come. Returns true for NULL. */
bool job_queue_withdraw(struct queued_job *job);
