#include "padi/base/job_queue.h"

static void start_waiting(struct job_queue *queue);

static int perform(void *context, struct error *err)
{
	struct queued_job *job = context;

	return job->work(job->context, err);
}

static void on_performed(void *context, const struct error *err)
{
	struct queued_job *job = context;
	struct job_queue *queue = job->queue;

	job->queue = NULL;
	job->is_running = false;
	queue->free_threads++;
	job->done(job->context, err);
	start_waiting(queue);
}

static void start_waiting(struct job_queue *queue)
{
	for (struct queued_job *job; queue->free_threads && (job = TAILQ_FIRST(&queue->waiting));) {
		TAILQ_REMOVE(&queue->waiting, job, entry);
		queue->free_threads--;
		job->is_running = true;
		job_spawn(perform, on_performed, job);
	}
}

void job_queue_add(struct job_queue *queue, struct queued_job *job)
{
	job->queue = queue;
	TAILQ_INSERT_TAIL(&queue->waiting, job, entry);
	start_waiting(queue);
}

bool job_queue_withdraw(struct queued_job *job)
{
	if (job->is_running)
		return false;
	if (job->queue)
		TAILQ_REMOVE(&job->queue->waiting, job, entry);
	job->queue = NULL;
	return true;
}
