/* lifecycle.h: start and stop serving a terminal. In between, a terminal that has been quiet for a
 * few seconds is compacted: its history is compressed, and its unused memory is given back. */
#pragma once
#include "kaval/terminal.h"

/* Take over where the last worker stopped, and start reading the PTY. */
void lifecycle_start(struct terminal *t);
/* Stop serving the terminal, close its descriptors and free it. */
void lifecycle_free(struct terminal *t);
