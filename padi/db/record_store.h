/* record_store.h: stores the terminals' records, without blocking the event loop.
 *
 * This is the entry point of padi/db. Each of these files uses only those below it:
 *   record_store      this state machine, on the loop; it hands the I/O to the disk thread
 *   backup_schedule   when to take a backup
 *   backup_purge      erases killed terminals from the backups and other copies
 *   record_db         keeps padi.db and env/ equal to memory, and replaces them if they are lost
 *   record_recovery   reconstructs records from backups and saved screens
 *   backup            takes, rotates and restores backups
 *   record_table      the schema, and a record as a row
 *   safe_open         checks and migrates an SQLite file, and refuses one that it could harm
 *   db_files          an SQLite database as plain files: changes, replacement, moving aside
 * The data is in the machine folder (state_root.h). record.h is the value that is stored. env_file,
 * screen_file and hangup_intent are the files that a terminal has outside the database.
 *
 * The store is in one of three states. A flush is one job on the disk thread, whose work depends on
 * the state:
 *   unread   The stored records could not be read. padi serves without them and writes nothing, so
 *            that none is overwritten. A flush reads them again, and success leads to behind.
 *   behind   The file does not match memory. A flush rewrites all records, and is retried with
 *            back-off. Success leads to current.
 *   current  Each change is written as it is made, and a flush only syncs. A failed write, or a
 *            file that was deleted or damaged, leads to behind. */
#pragma once
#include "padi/base/disk.h"
#include "padi/db/hangup_intent.h"
#include "padi/db/record.h"

/* Callbacks to the module that holds the records in memory. */
struct record_store_owner {
	/* Append a copy of every record. */
	void (*collect)(struct records *out);
	/* Called after each attempt to read the records, and after they have been passed on. */
	void (*loaded)(const struct hangup_intents *unfinished);
	/* padi.db had to be created anew, so other files in its folder may be gone too. */
	void (*recreated)(void);
};
/* Call this before record_store_open. */
void record_store_set_owner(const struct record_store_owner *owner);

/* Call found with each stored record, which it may move. If the records cannot be read yet, that
 * happens later. They come from a backup if the user asked for that, or if padi.db is lost. */
void record_store_open(void (*found)(struct record *r));
/* Call this once the previous padi will not serve again. Until then nothing is flushed or migrated,
 * so that a failed upgrade leaves the file readable for the old build. */
void record_store_take_over(void);
/* Call this after disk_stop. If the store is behind, it tries one last rewrite. */
void record_store_close(void);
/* For the trial before an upgrade: whether this build could take the database over. */
int record_store_try(struct error *err);

/* Why the stored records are unread, with the remedy; NULL if they have been read. */
const struct error *record_store_unread(void);

/* Both copy the record and return at once. done, which may be NULL, gets the outcome. After a
 * failure the store later writes whatever is in memory, so a caller that reports the failure must
 * undo its change in done. A save without done replaces the terminal's last one, if that has no
 * done either and is still queued. */
void record_store_save(const struct record *r, job_done *done, void *context);
void record_store_delete(const struct record *r, job_done *done, void *context);
/* Flush now. done, which may be NULL, runs when every earlier save and delete is synced to the
 * disk, or with the failure. */
void record_store_flush(job_done *done, void *context);
