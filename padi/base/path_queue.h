/* path_queue.h: job_spawn, for requests that read a path. A few run at once for each path and the
 * rest wait their turn, so a mount that hangs holds a bounded number of threads, and holds up only
 * its own paths. */
#pragma once
#include "padi/base/job.h"

/* Copies path. Kind "busy" if too many are waiting for it. done never runs from inside this. */
void path_queue_run(const char *path, job_work *work, job_done *done, void *context);
