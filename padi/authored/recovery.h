/* authored/recovery.h: the records as far as they can be known without padi.db. It only reads, and
 * blocks. */
#pragma once
#include "padi/authored/record.h"
#include "proto/base/error.h"

struct recovery {
	char *backup;           /* the newest that is sound; NULL if there is none */
	struct records records; /* the backup's, without the terminals that were removed since */
	size_t unknown_screens; /* saved screens of terminals that the backup lacks */
	size_t unsound_backups; /* that were passed over */
};

void recovery_free(struct recovery *r);
/* Each unknown screen gets a sleeping record without a name. A file that
 * cannot be read just now is a failure, as it may be the best one. */
int recovery_read(const char *machine_folder, struct recovery *out, struct error *err);
