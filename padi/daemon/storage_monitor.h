/* storage_monitor.h: what padi keeps on disk, as a whole. It joins the database to the terminals in
 * memory, and writes both anew from memory if another program deletes or damages them. */
#pragma once

/* Before record_store_open. The folder is borrowed for good. */
void storage_init(const char *machine_folder);

/* What the user should be told of it, each on a line with its remedy: the `warning` of padi's
 * hello. NULL if all is well. Valid until the next call. */
const char *storage_warning(void);
