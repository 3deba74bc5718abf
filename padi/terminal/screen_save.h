/* screen_save.h: terminals' screens and history, on their way to disk. */
#pragma once
#include "padi/base/job.h"
#include "padi/terminal/terminal.h"

void history_init(const char *machine_folder);
/* After a look. What is new is saved once the terminal is quiet, and each minute if it never is. */
void history_notice(struct terminal *t);
/* Save the last screen of a terminal that has ended, or is about to. If the user has turned saving
 * off, that is the visible rows alone. done never runs from inside this call. */
void history_save(const struct terminal *t, job_done *done, void *context);
/* The same for one that runs on, of which nothing is written if saving is off. */
void history_save_running(const struct terminal *t, job_done *done, void *context);
/* Whether all of its output is on the disk. */
bool history_is_saved(const struct terminal *t);
/* Its file may have been lost, so save it in the next round. */
void history_save_again(struct terminal *t);
/* Withdraw the warning of a failed save, unless that screen still waits. */
void history_update_warning(void);
