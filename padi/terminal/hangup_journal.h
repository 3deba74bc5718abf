/* hangup_journal.h: the kills, sleeps and parkings that are not wholly on the disk yet. Each has an
 * intent file from before its first signal until the database has the outcome. */
#pragma once
#include "padi/base/job.h"
#include "padi/db/hangup_intent.h"

/* Write the intent, in place of any earlier one for that terminal. done runs even if that fails. */
void hangup_journal_begin(const struct hangup_intent *intent, job_done *done, void *context);
/* Take over an intent that an earlier padi wrote. Returns false if the terminal has one already. */
bool hangup_journal_adopt(const struct hangup_intent *intent);

/* The records in memory have the outcome, so write it, trying again until that works. With removed,
 * the terminal is also purged and released. done, which may be NULL, runs after the first try. Its
 * error is ERR_PENDING if the intent is on a disk, so that any padi would finish the job. */
void hangup_journal_finish(const char *id, bool removed, job_done *done, void *context);
/* The processes live on, so the next padi is not to end them. */
void hangup_journal_cancel(const char *id);

/* Why that root process was to be ended, if it was. */
enum hangup hangup_journal_reason(const char *id, int32_t pid);
bool hangup_journal_is_removal(const char *id);
/* Whether a try is under way. */
bool hangup_journal_is_busy(void);
