/* copies.h: keeps removed terminals, and the values of --env, out of the databases that
 * are no longer in use: the backups, padi.db.vN, padi.db.before-TIME and the damaged ones. Every
 * call blocks, and belongs on the thread that has padi/db/record_file.h. */
#pragma once
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Whether any is of a version that held the values of --env, or cannot be read. */
bool copies_have_old(const char *machine_folder);

/* Write each anew without the terminals of these ids, which are sorted, and delete it if none is
 * left. One of an old version also loses the values of --env, and the terminals that were removed
 * in its time. A damaged one cannot be edited, so it is deleted if any of the ids occurs in it,
 * unless the id of a terminal that has lost its record does too. One from a newer kolu is left
 * alone. After a failure the others are still done. */
int copies_purge(const char *machine_folder, const struct strv *ids, struct error *err);
