/* writeback.h: writes the watches' state to watch.db in batches, and holds each reply back until
 * what it reports is on the disk.
 *
 * One batch at a time is written, on the disk thread and under a rate limit. Changes that are made
 * meanwhile go into the next batch. When a write fails, the calls that waited for it get the error,
 * and a batch that replaces everything is tried a second later. If the file was damaged or changed
 * by another program, that batch is tried at once instead, and the calls wait for it. */
#pragma once
#include "padi/base/job.h"
#include "padi/watch/watch_db.h"
#include "proto/verbs/server.h"

/* The delay for a change that a crash may lose without harm. */
enum { WRITEBACK_LAZY_MS = 1000 };

/* `prepare` runs before each write but the one at exit, and its changes are part of that write.
 * `collect` then adds all that has changed to the batch, or everything if the batch is_whole. */
void writeback_init(void (*prepare)(void), void (*collect)(struct watch_db_batch *b));
/* Call it after disk_stop. It writes what is left. */
void writeback_close(void);
/* Stored state has changed: start a write within delay_ms, as far as the rate limit allows. */
void writeback_schedule(int64_t delay_ms);
/* Schedule a write and return its batch, so that the caller can add a deletion or set is_whole. */
struct watch_db_batch *writeback_batch(void);

/* Call done, with a NULL context, once all changes so far are written and the file holds no byte of
 * what they replaced, or when that fails. It may be called at once. */
void writeback_compact(job_done *done);
/* Moves *result, and replies with it once all changes so far are written. If the write fails, so
 * does the call. */
void writeback_reply(struct call *call, struct pack *result);
