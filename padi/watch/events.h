/* events.h: turns changes to the terminals into the events that watches deliver (docs/watch.md).
 *
 * A change reaches a client in four steps:
 *
 *   1. Compare. A terminal reports a change, or its timer fires. events.c has reported_state.c
 *      compare the terminal with what was last reported of it.
 *   2. Queue. For each queue (queue.h), change_feed.c or agent_events.c appends the events that the
 *      queue's filter asks for. Both can set the terminal's timer, for a rate limit or a nag.
 *   3. Store. writeback.c writes the changed queues and reported states to watch.db, in one
 *      transaction. So after a restart, step 1 finds exactly the changes that have no event yet.
 *   4. Deliver. A call that waits for events is a reader (queue_reader.h). Its reply is built just
 *      before step 3, and is sent once that write has succeeded.
 *
 * While there is no queue, only step 1 runs: nothing is written, and no timer is set. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/strv.h"
#include "proto/verbs/server.h"

/* Call it after the records are loaded, and before kaval's first listing. */
void events_start(void);
/* Report the removal of these terminals, if that has not happened yet, and rewrite watch.db without
 * their texts. With all_removed, also remove the texts of every other terminal that is gone. */
void events_purge(const struct strv *ids, bool all_removed, job_done *done);
/* Run steps 1 and 2 for every terminal now. A new queue needs this to set its timers. */
void events_update_all(void);
/* Pass the call to `then` once the reported states are up to date. That can mean waiting up to 3 s
 * for the sensors. A call whose client leaves meanwhile is dropped. */
void events_when_current(struct call *call, verb_handler *then);
