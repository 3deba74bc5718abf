/* backup_schedule.h: when backups are taken (padi/db/backup.h): 5 s after a change,
 * and at most every 10 minutes. One that fails is tried again each minute. */
#pragma once
#include "proto/lib/loop.h"

/* Blocks. damaged is called, with NULL, when a backup has found the database damaged. */
void backup_schedule_init(const char *machine_folder, loop_fn *damaged);
/* The database has changed. */
void backup_schedule_want(void);
