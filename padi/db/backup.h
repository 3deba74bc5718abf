/* backup.h: copies of the database, in a folder beside it, and the way back to one.
 * A copy is a whole SQLite file named for its time, as padi-20260131T235959Z.db. Every call blocks.
 */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* The newest so many are kept, and the last of each of so many days that have any. */
enum { BACKUPS_RECENT = 6, BACKUP_DAYS = 7 };

/* Copy the database, and delete the copies that are no longer to be kept. One that is empty or has
 * not changed is left at that, and one that is damaged is a failure. at is in epoch ms. */
int backup_take(const char *machine_folder, int64_t at, struct error *err);
/* The caller frees. */
char *backup_folder(const char *machine_folder);
/* Append their paths, newest first. Returns 0 or a negative errno. */
int backup_list(const char *machine_folder, struct strv *paths);
/* The caller frees the path. NULL if there is none. at_out may be NULL. */
char *backup_newest(const char *machine_folder, int64_t *at_out);

/* Whether the user has left a padi.db.restore: 0 if not, 1 if it can be used, else -1. */
int backup_try_restore(const char *machine_folder, struct error *err);
/* If so, put it in the database's place, and keep that aside; returns the same. Nobody may have the
 * database open. */
int backup_restore(const char *machine_folder, struct error *err);
