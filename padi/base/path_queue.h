/* path_queue.h: job_spawn for work that reads a user's path. Only a few jobs run at once for each
 * path, so a mount that hangs holds a bounded number of threads. Unlike in a job_queue, a job may
 * overtake those that wait for other paths, so a hung mount delays only its own paths. */
#pragma once
#include "padi/base/job.h"

/* Copies path. The job fails with ERR_BUSY if too many already wait for that path. done never runs
 * from inside this call. */
void path_queue_run(const char *path, job_work *work, job_done *done, void *context);
