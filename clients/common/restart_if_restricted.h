/* restart_if_restricted.h: restart daemons that inherited a restriction, such as `nice`. */
#pragma once
#include "proto/endpoint/root.h"

/* If the keeper would give terminals a lower priority or lower limits than ours, or take sudo from
 * them, restart the daemons from this process, with the same builds. Every terminal carries on. It
 * blocks, and leaves systemd services alone. */
void restart_if_restricted(struct root *root);
