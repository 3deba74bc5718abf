/* takeover.h: detach the windows of a terminal if none of them answers, as after a closed lid. The
 * viewer's process may well live on, so it is asked to query its real terminal. */
#pragma once
#include "kaval/viewer.h"

/* Serve view_evict. */
void takeover_begin(struct terminal *t, struct call *call);
/* A window of this terminal has answered. */
void takeover_cancel(const struct terminal *t);
