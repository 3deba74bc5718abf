/* disk.h: the thread that waits for the disk, so that the event loop never does. */
#pragma once
#include "proto/base/error.h"

/* work runs on that thread, in the order asked, and returns 0 or fills *err. done then runs on the
 * loop, with err NULL on success. */
typedef int disk_work(void *context, struct error *err);
typedef void disk_done(void *context, const struct error *err);

void disk_start(void);
void disk_run(disk_work *work, disk_done *done, void *context);
/* Wait for all the work asked for so far, and end the thread. No further done runs. */
void disk_stop(void);
