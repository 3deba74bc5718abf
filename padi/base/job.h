/* job.h: work that runs on another thread, and whose outcome returns to the event loop.
 *
 * Choose how to run a job by what it may wait for:
 *   disk_run        the state root's disk: one thread, in order, and finished before padi exits
 *   path_queue_run  a user's files, whose mount may hang: limited per path and per mount
 *   job_queue_run   anything else that needs a limit on how many run at once
 *   debounced_job   work that is repeated whenever something changes
 *   job_spawn       work whose caller already limits it */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/list.h"

/* work returns 0 or fills *err. done then runs on the loop, with err NULL on success. For job_spawn
 * and disk_run, done may be NULL. */
typedef int job_work(void *context, struct error *err);
typedef void job_done(void *context, const struct error *err);

struct job {
	TAILQ_ENTRY(job) entry;
	job_work *work;
	job_done *done;
	void *context;
	int rc;
	struct error err;
};

/* Run the job on a new thread. Nothing waits for that thread, not even padi's exit, so the work may
 * hang for good. done never runs from inside this call. */
void job_spawn(job_work *work, job_done *done, void *context);

/* The two halves of job_spawn, for a caller that has its own thread. Call job_new on the loop. The
 * job is freed after done. */
struct job *job_new(job_work *work, job_done *done, void *context);
void job_run(struct job *job);
