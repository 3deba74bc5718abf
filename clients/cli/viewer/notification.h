/* notification.h: a desktop notification, as the user's terminal takes it. */
#pragma once
#include "proto/lib/buf.h"

/* Append the sequence for the terminal that gave this name, or a bell if it is not known to have
 * any. With an empty name, the environment names the terminal. */
void notification_format(const char *terminal_name, const char *title, const char *body,
                         struct buf *out);
