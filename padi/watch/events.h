/* watch/events.h: turns changes of the fleet into the events that feeds and queues deliver. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/strv.h"
#include "proto/verbs/server.h"

/* After the records are loaded, and before kaval's first listing. */
void events_start(const char *machine_folder);
/* The daemons are stopping for good: fail the calls that wait for events, or their clients would
 * take it for a crash and start new ones. */
void events_dismiss(void);
/* After disk_stop. */
void events_stop(void);

/* Report the removal of these terminals, if that is still to do, and write watch.db anew without
 * their texts. With all_removed, do that for every terminal that is gone. */
void events_purge(const struct strv *ids, bool all_removed, job_done *done);

/* Look at every terminal now, as a new queue needs in order to set its timers. */
void events_look_at_all(void);
/* Pass the call on when every sighting is up to date, which may have to wait briefly for the
 * sensors. A call whose client has left by then is dropped. */
void events_settle(struct call *call, verb_handler *then);
