#include "padi/base/debounced_job.h"

#include "proto/lib/clock.h"

enum {
	SHARE = 5,
	CREDIT_MS = 2000 * SHARE,
	COST_MIN_MS = 10,
	REST_MAX_MS = 60000,
	PATIENCE = 8, /* in quiet times */
	POLL_MIN_MS = 2000,
	POLL_SHARE = 30,
};

/* Since when what the owner shows has been in doubt; 0 if it is not. */
static int64_t doubted_ms(const struct debounced_job *l)
{
	if (debounced_job_is_running(l))
		return l->taken_ms ? l->taken_ms : l->began_ms;
	return l->changed_ms;
}

bool debounced_job_is_stale(const struct debounced_job *l)
{
	return doubted_ms(l) && clock_now_ms() - doubted_ms(l) >= DEBOUNCED_JOB_STALE_MS;
}

bool debounced_job_is_pending(const struct debounced_job *l)
{
	return debounced_job_is_behind(l) && !debounced_job_is_stale(l) &&
	       l->paid_ms[l->heavy] <= clock_now_ms();
}

/* libevent's clock is coarser than ours, so its timers may be a little early. */
static void set_alarm(struct debounced_job *l)
{
	if (doubted_ms(l) && l->kind->overdue && !debounced_job_is_stale(l))
		timer_start(&l->alarm, doubted_ms(l) + DEBOUNCED_JOB_STALE_MS - clock_now_ms() + 1);
	else
		timer_stop(&l->alarm);
}

static void on_alarm(void *context)
{
	struct debounced_job *l = context;

	set_alarm(l);
	if (debounced_job_is_stale(l))
		l->kind->overdue(l->context);
}

static void set_timer(struct debounced_job *l)
{
	int64_t free_ms = MAX(l->held_ms, l->paid_ms[l->heavy]);

	if (l->state == DEBOUNCED_JOB_IDLE && l->due_ms)
		timer_start(&l->timer, MAX(l->due_ms, free_ms) - clock_now_ms());
}

static int perform(void *context, struct error *err)
{
	const struct debounced_job *l = context;

	return l->kind->work(l->context, err);
}

static void on_done(void *context, const struct error *err)
{
	struct debounced_job *l = context;
	int64_t now_ms = clock_now_ms(), *paid_ms = &l->paid_ms[l->ran_heavy];

	l->lasted_ms = now_ms - l->began_ms;
	*paid_ms = MAX(*paid_ms, l->began_ms - CREDIT_MS) + MAX(l->lasted_ms, COST_MIN_MS) * SHARE;
	*paid_ms = MIN(*paid_ms, now_ms + REST_MAX_MS);
	l->taken_ms = 0;
	l->state = DEBOUNCED_JOB_IDLE;
	TAILQ_REMOVE(&l->kind->running, l, entry);
	if (!TAILQ_EMPTY(&l->kind->waiting))
		timer_start(&l->kind->admission, 0);
	set_timer(l);
	set_alarm(l);
	l->kind->done(l->context, err);
}

static void start(struct debounced_job *l)
{
	TAILQ_REMOVE(&l->kind->waiting, l, entry);
	TAILQ_INSERT_HEAD(&l->kind->running, l, entry);
	l->state = DEBOUNCED_JOB_RUNNING;
	l->began_ms = clock_now_ms();
	l->taken_ms = l->changed_ms;
	l->ran_heavy = l->heavy;
	l->changed_ms = l->due_ms = 0;
	l->heavy = false;
	set_alarm(l);
	if (l->kind->begin)
		l->kind->begin(l->context);
	job_spawn(perform, on_done, l);
}

/* How long until another of the kind may start. */
static int64_t crowded_ms(const struct debounced_job_kind *kind)
{
	const struct debounced_job *l;
	unsigned newer = 0;

	TAILQ_FOREACH(l, &kind->running, entry)
		if (++newer == kind->crowd_max)
			return clock_left_ms(l->began_ms + kind->crowd_ms);
	return 0;
}

static void admit(void *context)
{
	struct debounced_job_kind *kind = context;

	while (!TAILQ_EMPTY(&kind->waiting)) {
		int64_t wait_ms = crowded_ms(kind);

		if (wait_ms) {
			timer_start(&kind->admission, wait_ms);
			return;
		}
		start(TAILQ_FIRST(&kind->waiting));
	}
	timer_stop(&kind->admission);
}

static void on_due(void *context)
{
	struct debounced_job *l = context;

	l->state = DEBOUNCED_JOB_WAITING;
	TAILQ_INSERT_TAIL(&l->kind->waiting, l, entry);
	admit(l->kind);
}

void debounced_job_init(struct debounced_job *l, struct debounced_job_kind *kind, void *context)
{
	if (!kind->admission.event) {
		TAILQ_INIT(&kind->running);
		TAILQ_INIT(&kind->waiting);
		timer_init(&kind->admission, admit, kind);
	}
	*l = (struct debounced_job){ .kind = kind, .context = context };
	timer_init(&l->timer, on_due, l);
	timer_init(&l->alarm, on_alarm, l);
}

void debounced_job_cancel(struct debounced_job *l)
{
	if (l->state == DEBOUNCED_JOB_WAITING) {
		TAILQ_REMOVE(&l->kind->waiting, l, entry);
		l->state = DEBOUNCED_JOB_IDLE;
	}
	l->due_ms = l->changed_ms = 0;
	timer_stop(&l->timer);
	set_alarm(l);
}

void debounced_job_free(struct debounced_job *l)
{
	debounced_job_cancel(l);
	timer_free(&l->timer);
	timer_free(&l->alarm);
}

void debounced_job_note_change(struct debounced_job *l, int64_t quiet_ms)
{
	int64_t now_ms = clock_now_ms();

	if (!l->changed_ms) {
		l->changed_ms = now_ms;
		set_alarm(l);
	}
	l->due_ms = MIN(now_ms + quiet_ms, l->changed_ms + PATIENCE * quiet_ms);
	set_timer(l);
}

void debounced_job_poll(struct debounced_job *l, int64_t after_ms)
{
	int64_t due_ms = clock_now_ms() + after_ms;

	if (!l->due_ms || due_ms < l->due_ms)
		l->due_ms = due_ms;
	set_timer(l);
}

void debounced_job_hold(struct debounced_job *l, int64_t for_ms)
{
	/* One hold after another must not put a run off for ever. */
	l->held_ms = (l->changed_ms ? l->changed_ms : clock_now_ms()) + for_ms;
	set_timer(l);
}

void debounced_job_refresh(struct debounced_job *l, int64_t age_ms)
{
	if (l->state == DEBOUNCED_JOB_IDLE && !l->due_ms &&
	    clock_now_ms() - (l->began_ms + l->lasted_ms) >= age_ms)
		debounced_job_poll(l, 0);
}

int64_t debounced_job_poll_interval_ms(const struct debounced_job *l)
{
	return MAX(POLL_MIN_MS, MIN(l->lasted_ms * POLL_SHARE, REST_MAX_MS));
}
