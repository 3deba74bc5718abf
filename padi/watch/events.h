/* watch/events.h: turns changes of the fleet into the events that feeds and queues deliver. */
#pragma once
#include "proto/verbs/server.h"

/* After the records are loaded, and before kaval's first listing. */
void events_start(const char *machine_folder);
/* The daemons are stopping for good: fail the calls that wait for events, or their clients would
 * take it for a crash and start new ones. */
void events_dismiss(void);
/* After disk_stop. */
void events_stop(void);

/* Report now that the terminal has been removed, if that is still to do. None of its texts is in
 * the next batch that is written (padi/watch/outbox.h), or in what that leaves of the earlier. */
void events_forget(const char *id);
/* The same for terminals that were removed before padi started. */
void events_forget_old(void);

/* Look at every terminal now, as a new queue needs in order to set its timers. */
void events_look_at_all(void);
/* Pass the call on when every sighting is up to date, which may have to wait briefly for the
 * sensors. A call whose client has left by then is dropped. */
void events_settle(struct call *call, verb_handler *then);
