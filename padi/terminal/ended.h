/* ended.h: save, release and expire a terminal whose process has ended.
 *
 * Its record is saved, then its last screen, and only then is kaval told to release it. A save that
 * fails is tried again, and meanwhile kaval keeps the only copy. The record of an exited terminal
 * expires after a day, or sooner when too many have exited. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

enum last_screen { LAST_SCREEN_NONE, LAST_SCREEN_UNSAVED, LAST_SCREEN_SAVING, LAST_SCREEN_SAVED };
/* NONE unless this padi has had the store of the ended process. */
enum last_screen ended_last_screen(const struct terminal *t);
/* Whether kaval has the only copy of its last screen. */
bool ended_needs_kaval(const struct terminal *t);

/* Save the record and the last screen, and then release the terminal. */
void ended_save_screen(struct terminal *t);
/* The terminal has a new process, which must not be released. */
void ended_cancel(struct terminal *t);
/* Release it without the usual wait for a `kolu run` to attach. */
void ended_release_if_saved(struct terminal *t);
/* Whether a last screen, a conversation's copy, or a kill or sleep, is being written. This hurries
 * any purge. */
bool ended_is_saving(void);
/* Try now to save the screens that could not be saved. */
void ended_retry(void);
/* Why the latest of those saves failed. */
const struct error *ended_last_failure(void);

/* Remove a terminal that has no process, from memory and from the disk. done may be NULL, and is as
 * for hangup_journal_finish. */
void ended_remove(struct terminal *t, job_done *done, void *context);
/* Call it when the set of records that can expire may have changed. */
void ended_schedule_expiry(void);
