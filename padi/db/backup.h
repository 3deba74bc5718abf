/* backup.h: taking, rotating and restoring backups of padi.db. A backup is a whole SQLite file
 * named for its time, such as backups/padi-20260131T235959Z.db. Every call blocks. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Take a backup named for the time at (epoch ms), and delete those that have expired. Does nothing
 * if the database is unchanged or has only adopted terminals. Fails if it is damaged. */
int backup_take(int64_t at, struct error *err);
/* The caller frees. */
char *backup_folder(void);
/* Append the backups' paths, newest first. Returns 0 or a negative errno. */
int backup_list(struct strv *paths);
/* The time of the newest backup, or 0 if there is none. */
int64_t backup_newest_time(void);

/* Check the file padi.db.restore. Returns 0 if there is none, 1 if it can be used, else -1. */
int backup_check_restore(struct error *err);
/* The same, and if it can be used, move padi.db aside and put that file in its place. No process
 * may have padi.db open. */
int backup_restore(struct error *err);
