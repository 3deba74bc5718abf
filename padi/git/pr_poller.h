/* pr_poller.h: decide when to ask gh about a checkout's pull request. gh is run
 *
 *   - at once when the branch or the remote's URL changes, and after a push;
 *   - twice more after a push, as the pull request and its checks take a while to appear;
 *   - at growing intervals while checks are running, with a back-off if gh fails meanwhile;
 *   - on pr_poller_refresh, if the answer is old.
 *
 * It is not run while HEAD is detached, or if the remote is a local path. */
#pragma once
#include "padi/base/debounced_job.h"
#include "padi/git/head_and_upstream.h"
#include "padi/git/pull_request.h"

struct pr_poller {
	struct pull_request current;

	struct debounced_job job;
	const char *directory;
	loop_fn *done;
	void *context;
	bool enabled;
	bool discards_result; /* the branch has changed since the running gh was started */
	unsigned failures, follow_ups_left, polls;
	struct pull_request result; /* the job's thread owns it while it runs */
};

/* Borrows directory. done is called after each run of gh, and may free the poller. */
void pr_poller_init(struct pr_poller *p, const char *directory, loop_fn *done, void *context);
/* The job must not be running. */
void pr_poller_free(struct pr_poller *p);
/* Call this each time that HEAD has been read. */
void pr_poller_update(struct pr_poller *p, const struct head *before, const struct head *now);
void pr_poller_refresh(struct pr_poller *p);
