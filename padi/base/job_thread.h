/* job_thread.h: a thread that runs jobs one at a time, in the order in which they were queued. It
 * is started once, so its jobs run even when the system has no threads left to give. */
#pragma once
#include <pthread.h>

#include "padi/base/job.h"

/* Private. */
struct job_thread {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t has_work;
	TAILQ_HEAD(, job) waiting;
	bool is_stopped; /* belongs to the thread */
};

void job_thread_start(struct job_thread *t);
void job_thread_run(struct job_thread *t, job_work *work, job_done *done, void *context);
/* Wait for all the queued jobs, and end the thread. Their done callbacks do not run. */
void job_thread_stop(struct job_thread *t);
