/* base/job.h: work that is done on another thread, and whose outcome returns to the event loop. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/list.h"

/* work returns 0 or fills *err. done then runs on the loop, with err NULL on success. */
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

/* On the loop. */
struct job *job_new(job_work *work, job_done *done, void *context);
/* On the other thread. The job is freed after done. */
void job_perform(struct job *job);

/* Do it on a thread of its own. This is for what may hang for good, such as any look at a user's
 * files: nothing waits for it, not even padi's exit. The caller bounds how many it has going. */
void job_spawn(job_work *work, job_done *done, void *context);
