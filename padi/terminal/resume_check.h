/* resume_check.h: just before a saved agent is started again, check it against the disk as that is
 * now: its launcher's scripts must be unchanged, and a program that has moved is found anew. A
 * conversation that the agent has deleted is put back (conversation_copy.h). The files of a saved
 * program's command must be unchanged too. */
#pragma once
#include "padi/base/job.h"
#include "padi/db/record.h"

/* Works on a copy, off the loop, and then updates the terminal's record, which may gain a refusal.
 * screen is the image of its last screen, and caller the environment of whoever wakes it. done gets
 * an error only if the conversation cannot be put back, and never runs from inside this call. */
void resume_check(const struct record *r, struct bytes screen, const struct strv *caller,
                  job_done *done, void *context);
