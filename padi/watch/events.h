/* watch/events.h: turns changes of the fleet into the events that feeds and queues deliver. */
#pragma once

/* After the records are loaded, and before kaval's first listing. */
void events_start(const char *machine_folder);
/* After disk_stop. */
void events_stop(void);
