/* screen_save.h: write terminals' screens to their files, each after a flush of its log.
 *
 * A running terminal with new output is saved once it has been quiet for 3 s, and every 10 s if it
 * never is; those routine saves go one at a time. Saves that are asked for go in batches, which
 * share the wait for the disk. done never runs from inside the call that queues it. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

/* Call it after each run of the sensors. */
void screen_save_note_output(struct terminal *t);
/* Its file may have been lost, so save it in the next round. */
void screen_save_again(struct terminal *t);
/* Save the last screen of a terminal that has ended, or is about to. If the user has turned saving
 * off, that is the visible rows alone. */
void screen_save_last(const struct terminal *t, job_done *done, void *context);
/* The same for one that runs on. If saving is off, its file is deleted instead. */
void screen_save_running(const struct terminal *t, job_done *done, void *context);

/* A final screen is one that was saved before a hang-up, which makes programs clear it. Nothing
 * that the process draws afterwards is saved. */
void screen_save_set_final(struct terminal *t, bool is_final);
bool screen_save_is_final(const struct terminal *t);

/* Whether all of its output is on the disk. */
bool screen_save_is_current(const struct terminal *t);
/* When its last save failed; 0 if that worked. */
int64_t screen_save_failed_ms(const struct terminal *t);
/* Withdraw the warning of a failed save, unless that screen still waits. */
void screen_save_update_warning(void);
