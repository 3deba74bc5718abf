/* record_recovery.h: reconstructs records from what is left when padi.db is lost or out of date:
 * the backups, the saved screens and the files in env/. Every call blocks, and none writes. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

struct record_recovery {
	char *backup;           /* the path of the newest valid backup; NULL if there is none */
	struct records records; /* the backup's, and one for each unknown screen */
	size_t unknown_screens; /* saved screens of terminals that the backup lacks */
	size_t bad_backups; /* skipped because they are empty, damaged or of an unknown version */
};

void record_recovery_free(struct record_recovery *r);
/* Fails at an I/O error in a backup, as an older backup must not be chosen over a good one. */
int record_recovery_read(struct record_recovery *out, struct error *err);
/* Add a sleeping, nameless record for each saved screen that has no record. A record that is still
 * starting but has a screen becomes sleeping. Returns the number added, or a negative errno. */
int record_recovery_add_screens(struct records *records);
/* Fill in the records' values of --env from their files. A file that has no record gets one, so
 * that it can expire or be killed. are_latest says that no record has been lost. Returns whether a
 * record was added. */
bool record_recovery_add_env(struct records *records, bool are_latest);
