/* watch/outbox.h: nothing is said before it is on disk. Changes to the queues and sightings are
 * written together, on the disk thread and at a bounded rate, and replies wait for that. */
#pragma once
#include "padi/base/job.h"
#include "padi/watch/watch_db.h"
#include "proto/verbs/server.h"

enum outbox_haste { OUTBOX_NOW, OUTBOX_LATER };

void outbox_start(void);
/* After disk_stop: write what is left. */
void outbox_stop(void);

/* Something that is stored has changed. Waiting readers are served just before it is written. */
void outbox_stir(enum outbox_haste haste);
/* The next batch, for noting what has been deleted. */
struct batch *outbox_batch(void);
/* Let the next batch replace everything. */
void outbox_save_whole(void);

/* done runs once all that has changed so far is written, and the file has no byte of what that
 * replaced; or with the failure. It may run at once. */
void outbox_compact(job_done *done, void *context);
/* Moves *result. It is sent once all that has changed so far is written; if that fails, so does the
 * call. */
void outbox_reply(struct call *call, struct pack *result);
