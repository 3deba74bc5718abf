/* debounced_job.h: a job that is done again and again, but never twice at once. So changes that
 * come together cost one run, and a run that hangs holds one thread and delays nothing else.
 * A lane may run for two seconds on end, and after that for a fifth of the time. */
#pragma once
#include "padi/base/job.h"
#include "proto/lib/loop.h"

enum { DEBOUNCED_JOB_STALE_MS = 1000 };

struct debounced_job;

struct debounced_job_kind {
	loop_fn *begin; /* on the loop, just before work; may be NULL */
	job_work *work;
	job_done *done;   /* may free the lane */
	loop_fn *overdue; /* debounced_job_is_stale has become true; may be NULL */
	/* No more than this many start within crowd_ms, unless some end. */
	unsigned crowd_max;
	int64_t crowd_ms;

	TAILQ_HEAD(, debounced_job) running, waiting;
	struct timer admission;
};

struct debounced_job {
	struct debounced_job_kind *kind;
	void *context;
	/* The owner's to set: the next run is of the costly sort, whose time is counted apart. */
	bool heavy;

	TAILQ_ENTRY(debounced_job) entry;
	enum { DEBOUNCED_JOB_IDLE, DEBOUNCED_JOB_WAITING, DEBOUNCED_JOB_RUNNING } state;
	struct timer timer, alarm;
	int64_t due_ms;     /* of the next run; 0 for none */
	int64_t changed_ms; /* the first change that no run has taken up; 0 for none */
	int64_t taken_ms;   /* the first that the present run has; 0 for none */
	int64_t held_ms;    /* no run starts before */
	int64_t began_ms, lasted_ms;
	int64_t paid_ms[2]; /* when the runs so far will have been rested for */
	bool ran_heavy;
};

void debounced_job_init(struct debounced_job *l, struct debounced_job_kind *kind, void *context);
/* Not while it is running. */
void debounced_job_free(struct debounced_job *l);

/* Something has changed: run once there has been no change for quiet_ms, or a few times that long
 * after the first. */
void debounced_job_note_change(struct debounced_job *l, int64_t quiet_ms);
/* Run within after_ms, though no change is known. */
void debounced_job_poll(struct debounced_job *l, int64_t after_ms);
/* Run soon, unless a run is due or has ended within age_ms. */
void debounced_job_refresh(struct debounced_job *l, int64_t age_ms);
/* Start no run for this long, in place of any earlier hold. */
void debounced_job_hold(struct debounced_job *l, int64_t for_ms);
/* Forget the next run. One that has begun goes on. */
void debounced_job_cancel(struct debounced_job *l);

/* A change is known that no finished run has seen. */
static inline bool debounced_job_is_behind(const struct debounced_job *l)
{
	return l->changed_ms || l->taken_ms;
}

/* It is behind, and should have caught up in a moment. */
bool debounced_job_is_pending(const struct debounced_job *l);
/* A change has waited, or a run has lasted, for DEBOUNCED_JOB_STALE_MS. */
bool debounced_job_is_stale(const struct debounced_job *l);

static inline bool debounced_job_is_running(const struct debounced_job *l)
{
	return l->state == DEBOUNCED_JOB_RUNNING;
}

/* For an owner without watches: how long to leave between runs. */
int64_t debounced_job_poll_interval_ms(const struct debounced_job *l);
