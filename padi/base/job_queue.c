#include "padi/base/job_queue.h"

struct queued_job {
	struct job_slot slot;
	job_work *work;
	job_done *done;
	void *context;
};

static void grant_free_slots(struct job_queue *queue)
{
	struct job_slot *slot;

	while (queue->held < queue->limit && (slot = TAILQ_FIRST(&queue->waiting))) {
		TAILQ_REMOVE(&queue->waiting, slot, entry);
		queue->held++;
		slot->state = JOB_SLOT_HELD;
		slot->granted(slot->context);
	}
}

void job_queue_acquire(struct job_queue *queue, struct job_slot *slot, loop_fn *granted,
                       void *context)
{
	if (TAILQ_EMPTY(&queue->waiting))
		TAILQ_INIT(&queue->waiting);
	*slot = (struct job_slot){
		.state = JOB_SLOT_WAITING, .queue = queue, .granted = granted, .context = context
	};
	TAILQ_INSERT_TAIL(&queue->waiting, slot, entry);
	grant_free_slots(queue);
}

void job_queue_release(struct job_slot *slot)
{
	bool was_held = slot->state == JOB_SLOT_HELD;

	if (slot->state == JOB_SLOT_WAITING)
		TAILQ_REMOVE(&slot->queue->waiting, slot, entry);
	slot->state = JOB_SLOT_UNUSED;
	if (was_held) {
		slot->queue->held--;
		grant_free_slots(slot->queue);
	}
}

static int run_work(void *context, struct error *err)
{
	const struct queued_job *job = context;

	return job->work(job->context, err);
}

static void on_done(void *context, const struct error *err)
{
	struct queued_job *job = context;

	job->done(job->context, err);
	job_queue_release(&job->slot);
	free(job);
}

static void on_granted(void *job)
{
	job_spawn(run_work, on_done, job);
}

struct queued_job *job_queue_run(struct job_queue *queue, job_work *work, job_done *done,
                                 void *context)
{
	struct queued_job *job = xcalloc(1, sizeof *job);

	*job = (struct queued_job){ .work = work, .done = done, .context = context };
	job_queue_acquire(queue, &job->slot, on_granted, job);
	return job;
}

bool job_queue_withdraw(struct queued_job *job)
{
	if (job && job->slot.state == JOB_SLOT_HELD)
		return false;
	if (job)
		job_queue_release(&job->slot);
	free(job);
	return true;
}
