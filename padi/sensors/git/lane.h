/* sensors/git/lane.h: a job that is done again and again, but never twice at once. So changes that
 * come together cost one run, and a run that hangs holds one thread and delays nothing else.
 * A lane may run for two seconds on end, and after that for a fifth of the time. */
#pragma once
#include "padi/base/job.h"
#include "proto/base/loop.h"

enum { LANE_STALE_MS = 1000 };

struct lane;

struct lane_kind {
	loop_fn *begin; /* on the loop, just before work; may be NULL */
	job_work *work;
	job_done *done;   /* may free the lane */
	loop_fn *overdue; /* lane_is_stale has become true; may be NULL */
	/* No more than this many start within crowd_ms, unless some end. */
	unsigned crowd_max;
	int64_t crowd_ms;

	TAILQ_HEAD(, lane) running, waiting;
	struct watch admission;
};

struct lane {
	struct lane_kind *kind;
	void *context;
	/* The owner's to set: the next run is of the costly sort, whose time is counted apart. */
	bool heavy;

	TAILQ_ENTRY(lane) entry;
	enum { LANE_IDLE, LANE_WAITING, LANE_RUNNING } state;
	struct watch timer, alarm;
	int64_t due_ms;     /* of the next run; 0 for none */
	int64_t changed_ms; /* the first change that no run has taken up; 0 for none */
	int64_t taken_ms;   /* the first that the present run has; 0 for none */
	int64_t held_ms;    /* no run starts before */
	int64_t began_ms, lasted_ms;
	int64_t paid_ms[2]; /* when the runs so far will have been rested for */
	bool ran_heavy;
};

void lane_init(struct lane *l, struct lane_kind *kind, void *context);
/* Not while it is running. */
void lane_free(struct lane *l);

/* Something has changed: run once there has been no change for quiet_ms, or a few times that long
 * after the first. */
void lane_stir(struct lane *l, int64_t quiet_ms);
/* Run within after_ms, though no change is known. */
void lane_poll(struct lane *l, int64_t after_ms);
/* Run soon, unless a run is due or has ended within age_ms. */
void lane_refresh(struct lane *l, int64_t age_ms);
/* Start no run for this long, in place of any earlier hold. */
void lane_hold(struct lane *l, int64_t for_ms);
/* Forget the next run. One that has begun goes on. */
void lane_cancel(struct lane *l);

/* A change is known that no finished run has seen. */
static inline bool lane_is_behind(const struct lane *l)
{
	return l->changed_ms || l->taken_ms;
}

/* It is behind, and should have caught up in a moment. */
bool lane_is_pending(const struct lane *l);
/* A change has waited, or a run has lasted, for LANE_STALE_MS. */
bool lane_is_stale(const struct lane *l);

static inline bool lane_is_running(const struct lane *l)
{
	return l->state == LANE_RUNNING;
}

/* For an owner without watches: how long to leave between runs. */
int64_t lane_poll_interval_ms(const struct lane *l);
