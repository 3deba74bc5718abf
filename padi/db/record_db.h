/* record_db.h: keeps padi.db and the files in env/ equal to the records in padi's memory. Every
 * call blocks, and one thread at a time may call them.
 *
 * The database is open or closed. While it is open, single records are written to it. Any failure,
 * and any change by another program, closes it. Only record_db_rewrite, which writes all the
 * records, opens it again, so there is no list of failed writes to retry. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

void record_db_init(void);

/* Read the records from padi.db.restore if the user has left one, else from padi.db, else from the
 * newest backup. The database stays closed. After a failure nothing may be written. */
int record_db_load(struct records *out, struct error *err);
/* Open the file that was loaded. Returns false if it needs a rewrite first. */
bool record_db_open(void);
/* Close the database if another program has changed it. Returns whether it is open. */
bool record_db_check(void);
/* Store exactly these records, and sync. A file that is damaged, or is not the file that was
 * loaded, is moved aside. Returns 1 if a new file had to be created, else 0 or -1. */
int record_db_rewrite(const struct records *all, struct error *err);

/* These fail while the database is closed. */
int record_db_save(const struct record *r, struct error *err);
int record_db_delete(const char *id, struct error *err);
/* As sql_sync and sql_compact. */
int record_db_sync(struct error *err);
int record_db_compact(struct error *err);
/* Append the ids of the terminals that padi found without a record (LAUNCH_ADOPTED). */
int record_db_list_adopted(struct strv *ids, struct error *err);
/* Whether the database is open, and certainly has no such terminal. */
bool record_db_lacks(const char *id);

/* As sql_abandon and sql_close. */
void record_db_abandon(void);
void record_db_close(void);
