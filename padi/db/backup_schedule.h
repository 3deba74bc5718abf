/* backup_schedule.h: when backups are taken: 5 s after a change, and at most every 10 minutes. A
 * failed backup is retried each minute. */
#pragma once
#include "proto/lib/loop.h"

/* Blocks. needs_rewrite is called, with NULL, when a backup finds the database damaged or stale. */
void backup_schedule_init(loop_fn *needs_rewrite);
void backup_schedule_note_change(void);
