/* ended.h: what follows a terminal's end: its last screen goes to disk, kaval lets go of it, and
 * if it exited, then after a day, or when too many have, its record goes too. */
#pragma once
#include "padi/base/disk.h"
#include "padi/db/screen_file.h"
#include "padi/terminal/terminal.h"

/* Before record_store_open. It also sets up padi/daemon/storage_monitor.h. */
void ended_init(const char *machine_folder);

/* Save the screen; only then is the terminal released. */
void ended_archive(struct terminal *t);
/* Whether a last screen, or the end of a terminal, is on its way to the disk. It hurries what is.
 */
bool ended_is_saving(void);
/* Screens that could not be saved are tried again by themselves. This does so now. */
void ended_retry(void);
/* Why the last of them could not be saved. */
const struct error *ended_last_failure(void);
/* A person has seen how it ended. */
void ended_acknowledge(struct terminal *t);
/* Remove every trace of a terminal that has no process. done may be NULL, and is as for
 * pending_finish. */
void ended_forget(struct terminal *t, job_done *done, void *context);
void ended_schedule_expiry(void);

/* Read the saved screen. done may move from the archive, which is NULL on failure. */
typedef void ended_loaded(void *context, struct screen_file *archive, const struct error *err);
void ended_load(const struct terminal *t, ended_loaded *done, void *context);
