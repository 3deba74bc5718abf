/* restore/history.h: terminals' screens and history, on their way to disk. */
#pragma once
#include "padi/base/job.h"
#include "padi/fleet.h"

void history_init(const char *machine_folder);
/* After a look. What is new is saved once the terminal is quiet, and each minute if it never is. */
void history_notice(struct member *m);
/* Save it now. If the user has turned saving off, that is the visible rows alone. done never runs
 * from inside this call. */
void history_save(const struct member *m, job_done *done, void *context);
