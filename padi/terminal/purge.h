/* purge.h: takes every byte of a removed terminal off the disk: its own files, and what the
 * databases, their logs and their copies still hold of it. */
#pragma once
#include "padi/base/job.h"

/* Its record must be gone from memory, and from the ledger, by the loop's next turn. done hears how
 * one try went. If it is NULL, the purge is tried again until it works. */
void purge_terminal(const char *id, job_done *done, void *context);
/* Someone waits for the requests made so far. Without this they may wait 2 s, to share the work. */
void purge_hurry(void);
/* Clean up after a kolu that kept removed terminals and the values of --env in its databases. Call
 * it once the records have been read. */
void purge_old_versions(void);
/* Whether a try is under way. */
bool purge_is_busy(void);
