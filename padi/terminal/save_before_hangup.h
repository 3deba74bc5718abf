/* save_before_hangup.h: save all that a wake needs of a terminal whose processes are about to be
 * ended: its record, with its agent freshly read, and then its screen. */
#pragma once
#include "padi/base/job.h"

/* The caller has kaval publish the screen first. A terminal that has been removed is no failure.
 * done never runs from inside this call. */
void save_before_hangup(const char *id, job_done *done, void *context);
