/* restart.h: free the daemons of a restriction that they took from the verb that started them. */
#pragma once
#include "proto/endpoint/root.h"

/* If terminals would get a lower priority or lower limits than ours from the keeper, or lose sudo,
 * start the daemons again from this process, as the same builds. Every terminal carries on. It
 * blocks, and leaves services alone. */
void restart_if_restricted(struct root *root);
