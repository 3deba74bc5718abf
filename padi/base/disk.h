/* base/disk.h: the thread that waits for the state root's disk, so that the event loop never does.
 */
#pragma once
#include "padi/base/job.h"

void disk_start(void);
/* The work is done in the order asked. */
void disk_run(job_work *work, job_done *done, void *context);
/* done runs once all the work asked for so far has been done. */
void disk_after(job_done *done, void *context);
/* Delete a file, in its turn. Takes path. done may be NULL. */
void disk_remove(char *path, job_done *done, void *context);
/* Wait for all the work asked for so far, and end the thread. No further done runs. */
void disk_stop(void);
