/* base/job_queue.h: jobs that run in the order given, on a bounded number of threads. It is used
 * from the loop. */
#pragma once
#include "padi/base/job.h"

struct job_queue {
	TAILQ_HEAD(, queued_job) waiting;
	size_t free_threads;
};
#define JOB_QUEUE(name, threads)                                                                   \
	{                                                                                          \
		TAILQ_HEAD_INITIALIZER((name).waiting), threads                                    \
	}

/* Its owner sets the first three, and keeps it until done has run or it is withdrawn. */
struct queued_job {
	job_work *work;
	job_done *done;
	void *context;
	TAILQ_ENTRY(queued_job) entry;
	struct job_queue *queue; /* NULL unless it is waiting or running */
	bool is_running;
};

/* done never runs from inside this call. */
void job_queue_add(struct job_queue *queue, struct queued_job *job);
/* Returns false if it is running, and done is still to come. Harmless if it is in no queue. */
bool job_queue_withdraw(struct queued_job *job);
