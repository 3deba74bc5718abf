/* compaction.h: when a terminal has been quiet for a few seconds, compress its history and give
 * back its unused memory. */
#pragma once
#include "kaval/terminal.h"

/* Set up the timer that terminal_schedule_compaction starts, and its task in the run queue. */
void compaction_init(struct terminal *t);
