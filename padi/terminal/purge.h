/* purge.h: take every byte of a removed terminal off the disk: its own files, and what the
 * databases, their write-ahead logs and their copies still hold of it. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/strv.h"

/* Takes those terminals' texts out of watch.db; with all_removed, those of every terminal that is
 * gone. It calls done with a NULL context. */
typedef void purge_events_fn(const struct strv *ids, bool all_removed, job_done *done);
void purge_init(purge_events_fn *fn);

/* Its record must be gone from the table and the record store by the loop's next turn. done gets
 * the outcome of one try. If done is NULL, the purge is tried again until it works. */
void purge_terminal(const char *id, job_done *done, void *context);
/* Start on the requests made so far at once. Otherwise they may wait 2 s, to be batched. */
void purge_hurry(void);
/* Clean the copies of padi.db version 2, which kept removed terminals and the values of --env. Call
 * it once the records have been read. */
void purge_old_versions(void);
/* Whether a round is under way or due. */
bool purge_is_busy(void);
