/* backup_purge.h: erases removed terminals, and values of --env, from every copy of a database: the
 * backups, padi.db.vN, padi.db.before-TIME, and damaged files that were moved aside. Every call
 * blocks and uses record_db.h, so it must run on the disk thread. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Whether any copy is of a version that held the values of --env, or cannot be read. */
bool backup_purge_has_old(void);

/* Rewrite each copy without the terminals of these ids, which are sorted, and delete a copy that
 * has no terminal left. A copy of an old version also loses its values of --env, and the terminals
 * that an old build removed. A damaged copy cannot be edited, so it is deleted if any of the ids
 * occurs in it, unless it may hold another terminal's lost record. A copy of an unknown version is
 * left alone. A failure with one copy does not stop the work on the others. */
int backup_purge(const struct strv *ids, struct error *err);
