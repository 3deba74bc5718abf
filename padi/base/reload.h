/* reload.h: read the user's files anew on a thread, for callers that need them as they are now.
 * A caller that comes during a read waits for the next, as the files may have changed meanwhile. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/loop.h"
#include "proto/lib/strv.h"

struct reload {
	job_work *read;    /* these two get no context */
	job_done *publish; /* runs before the callers are answered */
	TAILQ_HEAD(, reload_waiter) this_read, next_read;
	struct timer timeout;
	bool is_reading, is_wanted;
};

/* Set read and publish, and zero the rest. done may be NULL. It runs on the loop, never from inside
 * this call: after the read, or after two seconds if that hangs. */
void reload_request(struct reload *r, loop_fn *done, void *context);
/* Log those of the problems that the last read did not have. *logged takes them. */
void reload_log_problems(struct strv *logged, struct strv *problems);
