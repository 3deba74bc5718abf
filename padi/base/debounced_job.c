#include "padi/base/debounced_job.h"

#include "proto/lib/clock.h"

enum {
	STALE_MS = 1000,
	QUIET_PERIODS_MAX = 8,
	/* The time budget. A run is charged five times its length. */
	COST_FACTOR = 5,
	BURST_MS = 2000 * COST_FACTOR,
	CHARGED_MIN_MS = 10,
	PAUSE_MAX_MS = 60000,
	POLL_MIN_MS = 2000,
	POLL_FACTOR = 30,
};

/* Since when the last result may have been out of date, or 0. */
static int64_t outdated_since_ms(const struct debounced_job *job)
{
	if (debounced_job_is_running(job))
		return job->run_changed_ms ? job->run_changed_ms : job->started_ms;
	return job->changed_ms;
}

static int64_t budget_ready_ms(const struct debounced_job *job)
{
	return token_bucket_ready_at(&job->budgets[job->next_is_heavy], BURST_MS);
}

bool debounced_job_is_stale(const struct debounced_job *job)
{
	return outdated_since_ms(job) && clock_now_ms() - outdated_since_ms(job) >= STALE_MS;
}

bool debounced_job_is_pending(const struct debounced_job *job)
{
	return debounced_job_is_behind(job) && !debounced_job_is_stale(job) &&
	       budget_ready_ms(job) <= clock_now_ms();
}

static void set_stale_timer(struct debounced_job *job)
{
	if (outdated_since_ms(job) && job->kind->became_stale && !debounced_job_is_stale(job))
		timer_start(&job->stale_timer,
		            outdated_since_ms(job) + STALE_MS - clock_now_ms() + 1);
	else
		timer_stop(&job->stale_timer);
}

/* libevent's clock is coarser than ours, so the timer may fire early and have to be set again. */
static void on_stale_timer(void *context)
{
	struct debounced_job *job = context;

	set_stale_timer(job);
	if (debounced_job_is_stale(job))
		job->kind->became_stale(job->context);
}

static void set_due_timer(struct debounced_job *job)
{
	int64_t allowed_ms = MAX(job->postponed_until_ms, budget_ready_ms(job));

	if (job->state == DEBOUNCED_JOB_IDLE && job->due_ms)
		timer_start(&job->due_timer, MAX(job->due_ms, allowed_ms) - clock_now_ms());
}

static int run_work(void *context, struct error *err)
{
	const struct debounced_job *job = context;

	return job->kind->work(job->context, err);
}

static void release_slot(void *context)
{
	struct debounced_job *job = context;

	timer_stop(&job->slot_timer);
	job_queue_release(&job->slot);
}

static void on_done(void *context, const struct error *err)
{
	struct debounced_job *job = context;
	struct token_bucket *budget = &job->budgets[job->run_is_heavy];
	int64_t now_ms = clock_now_ms();

	job->last_run_ms = now_ms - job->started_ms;
	token_bucket_spend(budget, job->started_ms,
	                   MAX(job->last_run_ms, CHARGED_MIN_MS) * COST_FACTOR);
	budget->full_at = MIN(budget->full_at, now_ms + BURST_MS + PAUSE_MAX_MS);
	job->run_changed_ms = 0;
	job->state = DEBOUNCED_JOB_IDLE;
	release_slot(job);
	set_due_timer(job);
	set_stale_timer(job);
	job->kind->done(job->context, err);
}

static void on_slot_granted(void *context)
{
	struct debounced_job *job = context;

	job->state = DEBOUNCED_JOB_RUNNING;
	job->started_ms = clock_now_ms();
	job->run_changed_ms = job->changed_ms;
	job->run_is_heavy = job->next_is_heavy;
	job->changed_ms = job->due_ms = 0;
	job->next_is_heavy = false;
	timer_start(&job->slot_timer, job->kind->slot_ms);
	set_stale_timer(job);
	if (job->kind->begin)
		job->kind->begin(job->context);
	job_spawn(run_work, on_done, job);
}

static void on_due(void *context)
{
	struct debounced_job *job = context;

	job->state = DEBOUNCED_JOB_QUEUED;
	job_queue_acquire(&job->kind->slots, &job->slot, on_slot_granted, job);
}

void debounced_job_init(struct debounced_job *job, struct debounced_job_kind *kind, void *context)
{
	*job = (struct debounced_job){ .kind = kind, .context = context };
	timer_init(&job->due_timer, on_due, job);
	timer_init(&job->slot_timer, release_slot, job);
	timer_init(&job->stale_timer, on_stale_timer, job);
}

void debounced_job_cancel(struct debounced_job *job)
{
	if (job->state == DEBOUNCED_JOB_QUEUED) {
		release_slot(job);
		job->state = DEBOUNCED_JOB_IDLE;
	}
	job->due_ms = job->changed_ms = 0;
	timer_stop(&job->due_timer);
	set_stale_timer(job);
}

void debounced_job_free(struct debounced_job *job)
{
	debounced_job_cancel(job);
	timer_free(&job->due_timer);
	timer_free(&job->slot_timer);
	timer_free(&job->stale_timer);
}

void debounced_job_note_change(struct debounced_job *job, int64_t quiet_ms)
{
	int64_t now_ms = clock_now_ms();

	if (!job->changed_ms) {
		job->changed_ms = now_ms;
		set_stale_timer(job);
	}
	job->due_ms = MIN(now_ms + quiet_ms, job->changed_ms + QUIET_PERIODS_MAX * quiet_ms);
	set_due_timer(job);
}

void debounced_job_poll(struct debounced_job *job, int64_t after_ms)
{
	int64_t due_ms = clock_now_ms() + after_ms;

	if (!job->due_ms || due_ms < job->due_ms)
		job->due_ms = due_ms;
	set_due_timer(job);
}

/* Counting from the first change keeps repeated postponements from putting a run off for ever. */
void debounced_job_postpone(struct debounced_job *job, int64_t for_ms)
{
	job->postponed_until_ms = (job->changed_ms ? job->changed_ms : clock_now_ms()) + for_ms;
	set_due_timer(job);
}

void debounced_job_refresh(struct debounced_job *job, int64_t age_ms)
{
	if (job->state == DEBOUNCED_JOB_IDLE && !job->due_ms &&
	    clock_now_ms() - (job->started_ms + job->last_run_ms) >= age_ms)
		debounced_job_poll(job, 0);
}

int64_t debounced_job_poll_interval_ms(const struct debounced_job *job)
{
	return MAX(POLL_MIN_MS, MIN(job->last_run_ms * POLL_FACTOR, PAUSE_MAX_MS));
}
