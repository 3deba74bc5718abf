/* record_file.h: padi.db and the files in env/, kept equal to the records in padi's
 * memory. Every call blocks, and one thread at a time may make them.
 *
 * The file is open or closed. While it is open, single records are written to it. Any failure, and
 * any change by another program, closes it; and only record_file_rewrite, which writes all the
 * records, opens it again. So a write that failed needs no list to be retried. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

void record_file_init(const char *machine_folder);

/* Read the records: of padi.db.restore if the user has left one, else of padi.db, else of the
 * newest backup. After a failure they are unknown, and nothing may be written. The file stays
 * closed. */
int record_file_load(struct records *out, struct error *err);
/* Open it as it was loaded. Returns false if it needs a rewrite first. */
bool record_file_open(void);
/* Whether it is open, and still the file of that name. */
bool record_file_check(void);

int record_file_save(const struct record *r, struct error *err);
int record_file_delete(const char *id, struct error *err);
/* Wait until what was written is on the disk. */
int record_file_sync(struct error *err);
/* As schema_compact. */
int record_file_compact(struct error *err);
/* Whether it is open, and has no such terminal. */
bool record_file_lacks(const char *id);
/* As database_list_adopted. */
int record_file_list_adopted(struct strv *ids, struct error *err);
/* Make it hold just these, on the disk. A file that is damaged, or is not the one that was loaded,
 * is kept aside. Returns 1 if it had to be made anew, else 0 or -1. */
int record_file_rewrite(const struct records *all, struct error *err);

/* Close it without touching it, as after a failure. */
void record_file_abandon(void);
void record_file_close(void);
