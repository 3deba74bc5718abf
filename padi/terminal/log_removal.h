/* log_removal.h: delete the logs of terminals that are gone. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/strv.h"

/* *ids must last until done, which may be NULL. */
void log_removal_run(const struct strv *ids, job_done *done);
/* Delete the logs and turns that belong to no terminal and no saved screen, as after a kill by a
 * build without them. Call it when all terminals are known. Only the first call does anything. */
void log_removal_sweep(void);
