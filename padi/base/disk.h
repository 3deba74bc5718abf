/* disk.h: the one thread that does the I/O on the state root, so that the event loop never waits
 * for that disk. Jobs run in the order in which they were queued. Only the terminals' logs have a
 * thread of their own (padi/log/writer.h). */
#pragma once
#include "padi/base/job.h"

void disk_start(void);
void disk_run(job_work *work, job_done *done, void *context);
/* Call done once all the jobs queued so far have run. */
void disk_after(job_done *done, void *context);
/* Queue the deletion of a file. Takes ownership of path. done may be NULL. */
void disk_remove(char *path, job_done *done, void *context);
/* Wait for all the queued jobs, and end the thread. Their done callbacks do not run. */
void disk_stop(void);
