/* checkpoint.h: save all that a wake needs of a terminal whose processes are about to be ended:
 * its record, with its agent, and then its screen. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

/* Have kaval publish the screen first. done never runs from inside this call. */
void save_terminal(const struct terminal *t, job_done *done, void *context);
