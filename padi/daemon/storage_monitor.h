/* storage_monitor.h: connect the record store to the table of terminals, and watch the state root.
 * If another program deletes or damages padi's files, they are written anew from memory. */
#pragma once

/* Call it before record_store_open. */
void storage_monitor_start(void);

/* What is wrong with padi's files, each on a line with its remedy: the `warning` of padi's hello.
 * NULL if all is well. Valid until the next call. */
const char *storage_monitor_warning(void);
