/* pending_hangup.h: the kills, sleeps and parkings that are not wholly on the disk yet. Each has an
 * intent (padi/db/hangup_intent.h) from before its first signal until the database has the outcome,
 * and what fails on the way is tried again. */
#pragma once
#include "padi/base/job.h"
#include "padi/db/hangup_intent.h"

/* Write the intent, in place of any earlier one for that terminal. done runs after the try. */
void pending_begin(const struct intent *intent, job_done *done, void *context);
/* One that an earlier padi wrote. Returns false if that terminal has one already. */
bool pending_adopt(const struct intent *intent);

/* The records in memory have the outcome. With removed, the terminal is purged from the disk too,
 * and kaval lets go of it. done, which may be NULL, runs after the first try. Its failure has the
 * kind "pending" if the intent is on a disk, so that even another padi would finish the job. */
void pending_finish(const char *id, bool removed, job_done *done, void *context);
/* The processes live on, so the next padi is not to end them. */
void pending_cancel(const char *id);

/* Why that root process was to be ended, if it was. */
enum hangup pending_action(const char *id, int32_t pid);
bool pending_is_removal(const char *id);
/* Whether a try is under way. */
bool pending_is_busy(void);
