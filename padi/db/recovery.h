/* recovery.h: the records as far as they can be known without padi.db. It only reads, and
 * blocks. */
#pragma once
#include "padi/db/record.h"
#include "proto/lib/error.h"

struct recovery {
	char *backup;           /* the newest that is sound; NULL if there is none */
	struct records records; /* the backup's, and one for each unknown screen */
	size_t unknown_screens; /* saved screens of terminals that the backup lacks */
	size_t unsound_backups; /* that were passed over */
};

void recovery_free(struct recovery *r);
/* Each unknown screen gets a sleeping record without a name. A file that
 * cannot be read just now is a failure, as it may be the best one. */
int recovery_read(const char *machine_folder, struct recovery *out, struct error *err);
/* Add such a record for each saved screen that has none. Returns how many, or a negative errno.
 * A record that has a screen but is still starting becomes sleeping too. */
int recovery_add_screens(const char *machine_folder, struct records *records);
/* Give the records their values of --env, as far as those can be read. A file of values that has no
 * record gets one, so that it is not kept for good. are_latest says that no record has been lost.
 * Returns whether any was added. */
bool recovery_add_env(const char *machine_folder, struct records *records, bool are_latest);
