/* debounced_job.h: a background job that is run again after each change, but never twice at once.
 * A burst of changes costs one run, and a run that hangs holds one thread and delays nothing else.
 *
 *   IDLE     A change or a poll sets the time of the next run. The job becomes QUEUED at that time,
 *            or later if it has been postponed or has used up its time budget.
 *   QUEUED   It waits for one of the slots that all jobs of its kind share. Cancelling it returns
 *            it to IDLE.
 *   RUNNING  work runs on a thread of its own. A change that comes now is kept for the next run.
 *            When work returns, the job becomes IDLE and done is called.
 *
 * The time budget is a token bucket: a job may run for two seconds without a pause, and after that
 * for a fifth of the time. All calls are made on the event loop. */
#pragma once
#include "padi/base/job_queue.h"
#include "proto/lib/rate.h"

/* What all jobs of one kind share. The callbacks are given the job's context. */
struct debounced_job_kind {
	loop_fn *begin; /* runs on the loop just before work; may be NULL */
	job_work *work;
	job_done *done;         /* may free the job */
	loop_fn *became_stale;  /* debounced_job_is_stale has become true; may be NULL */
	struct job_queue slots; /* set its limit: how many may run at once */
	int64_t slot_ms; /* a longer run may be hung, and no longer counts against the limit */
};

struct debounced_job {
	/* Set by the owner if the next run is an expensive one. Those have a budget of their own,
	 * so that they do not delay the cheap runs. It is cleared when the run starts. */
	bool next_is_heavy;
	int64_t last_run_ms; /* how long the last run took */

	/* The rest is private. A time of 0 means none. */
	struct debounced_job_kind *kind;
	void *context;
	enum { DEBOUNCED_JOB_IDLE, DEBOUNCED_JOB_QUEUED, DEBOUNCED_JOB_RUNNING } state;
	struct job_slot slot;
	struct timer due_timer, slot_timer, stale_timer;
	int64_t due_ms, postponed_until_ms, started_ms;
	int64_t changed_ms;             /* the first change since the last run started */
	int64_t run_changed_ms;         /* the first of the changes that the present run covers */
	struct token_bucket budgets[2]; /* for cheap and for heavy runs */
	bool run_is_heavy;
};

void debounced_job_init(struct debounced_job *job, struct debounced_job_kind *kind, void *context);
/* The job must not be running. */
void debounced_job_free(struct debounced_job *job);

/* Run once there has been no change for quiet_ms, and at most eight times that after the first. */
void debounced_job_note_change(struct debounced_job *job, int64_t quiet_ms);
/* Run within after_ms, although no change is known. */
void debounced_job_poll(struct debounced_job *job, int64_t after_ms);
/* Run soon, unless a run is scheduled or under way, or has ended within age_ms. */
void debounced_job_refresh(struct debounced_job *job, int64_t age_ms);
/* Start no run until for_ms after the first waiting change, or after now if there is none. This
 * replaces any earlier postponement. */
void debounced_job_postpone(struct debounced_job *job, int64_t for_ms);
/* Cancel the next run. A run that has started goes on. */
void debounced_job_cancel(struct debounced_job *job);

static inline bool debounced_job_is_running(const struct debounced_job *job)
{
	return job->state == DEBOUNCED_JOB_RUNNING;
}

/* Whether there has been a change that no finished run has covered. */
static inline bool debounced_job_is_behind(const struct debounced_job *job)
{
	return job->changed_ms || job->run_changed_ms;
}

/* Whether the job is behind but should catch up in a moment, so that it is worth waiting for. */
bool debounced_job_is_pending(const struct debounced_job *job);
/* Whether a change has waited, or a run has lasted, for a second. */
bool debounced_job_is_stale(const struct debounced_job *job);
/* How long an owner that cannot watch for changes should wait between polls. */
int64_t debounced_job_poll_interval_ms(const struct debounced_job *job);
