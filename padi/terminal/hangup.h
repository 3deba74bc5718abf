/* hangup.h: end a terminal's processes for a kill, a sleep or a parking: send SIGHUP, kill those
 * that stay, and wait for the end to be recorded. A killed terminal is then removed. If padi dies
 * meanwhile, the next one finishes the job (hangup_journal.h). */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

/* A terminal that is being woken is ended once it has started. done may be NULL, and never runs
 * from inside this call. Its error is ERR_PENDING if all is done but for writes that are sure to
 * follow. */
void hangup_terminal(struct terminal *t, enum hangup why, job_done *done, void *context);
/* Finish what an earlier padi began. A killed terminal with no process left is gone on return. */
void hangup_resume(const struct hangup_intents *unfinished);
/* The terminal's listeners are called when this becomes false. */
bool hangup_is_under_way(const char *id);
