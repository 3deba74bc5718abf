/* storage.h: the health of what padi keeps on disk. */
#pragma once

/* What the user should be told of it, with the remedy: the `warning` of padi's hello. NULL if all
 * is well. Valid until the event loop's next turn. */
const char *storage_warning(void);
