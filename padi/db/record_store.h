/* record_store.h: the database as the event loop uses it. Changes lead to backups.
 *
 * It is in one of three states:
 *   unread   the stored records could not be read. padi serves without them, and writes nothing, so
 *            that none is overwritten. Reading is tried again until it works.
 *   behind   a write has failed, or the file was deleted or damaged. Memory is what counts, and all
 *            of it is written again until that works.
 *   current  each change is written as it is made. */
#pragma once
#include "padi/base/disk.h"
#include "padi/db/hangup_intent.h"
#include "padi/db/record.h"

/* Whoever holds the records in memory. */
struct record_store_owner {
	/* Append a copy of every record. */
	void (*collect)(struct records *out);
	/* After each try at reading, and after found has had the records if there were any. */
	void (*loaded)(const struct intents *unfinished);
	/* The file had to be made anew, so others in its folder may be gone too. */
	void (*recreated)(void);
};
/* Before record_store_open. */
void record_store_set_owner(const struct record_store_owner *owner);

/* Calls found for each stored record, which it may move: at once, or later if they cannot be read
 * yet. They are a backup's if the user has asked for that, or if the database is lost. */
void record_store_open(const char *machine_folder, void (*found)(struct record *r));
/* padi has reported that it is ready, so the one before it will not serve again. Until then nothing
 * is flushed or migrated, which keeps the file readable for that one. */
void record_store_commit(void);
/* After disk_stop. If it is behind, this is the last try. */
void record_store_close(void);
/* For a build on trial: whether it could take the database over. */
int record_store_try(const char *machine_folder, struct error *err);

/* Why the stored records are unread, with the remedy; NULL if they have been read. */
const struct error *record_store_unread(void);

/* Both take a copy and return at once. done, which may be NULL, hears whether it was written. If it
 * was not, whatever the record is by then is written later; so a caller that reports the failure
 * undoes its change in done. Of a terminal's saves without done that wait for the disk, only the
 * newest is kept. */
void record_store_save(const struct record *r, job_done *done, void *context);
void record_store_delete(const struct record *r, job_done *done, void *context);
/* Check the file, and try at once whatever is to be tried again. done, which may be NULL, runs when
 * all that was saved and deleted so far would outlast a power cut, or with the failure. */
void record_store_flush(job_done *done, void *context);
