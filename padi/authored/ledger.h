/* authored/ledger.h: the database as the event loop uses it.
 * If the file cannot be opened, padi serves without it: every write fails, and says why.
 * Changes lead to backups (padi/authored/backup.h). */
#pragma once
#include "padi/authored/record.h"
#include "padi/base/disk.h"

/* Calls found for each stored record, of a backup if the user has asked to go back to one. */
void ledger_open(const char *machine_folder, void (*found)(struct record *r));
/* After disk_stop. */
void ledger_close(void);
/* For a build on trial: whether it could take the database over. */
int ledger_try(const char *machine_folder, struct error *err);

/* Why there is no database, with the remedy; NULL if there is one. */
const struct error *ledger_problem(void);

/* Both take a copy and return at once. Without done, a failure is logged, and of a terminal's saves
 * that wait for the disk only the newest is kept. */
void ledger_save(const struct record *r, job_done *done, void *context);
void ledger_delete(const struct record *r, job_done *done, void *context);
/* done runs once all that was saved and deleted so far would outlast a power cut. */
void ledger_flush(job_done *done, void *context);
