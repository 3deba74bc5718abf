/* Each run is a list of steps. A step starts any number of jobs, and the next step begins when
 * they are all done. */
#include "padi/terminal/save_all.h"

#include "padi/base/state_root.h"
#include "padi/connections/kaval.h"
#include "padi/db/record_store.h"
#include "padi/terminal/ended.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/save_before_hangup.h"
#include "padi/terminal/screen_save.h"
#include "proto/lib/clock.h"

enum {
	LEAVING_KAVAL_MS = 500, /* the signal that ends padi may be ending kaval too */
	AGENT_READING_MS = 200,
	HUNG_DISK_MS = 10000,
	POLL_MS = 5,
};

struct save_run;
/* Returns false to be run again in a moment. */
typedef bool save_step(struct save_run *s);

struct save_run {
	save_step *const *step; /* the next; the list ends with NULL */
	bool stops_at_failure;
	size_t jobs;
	int64_t step_began_ms;
	struct timer timer;
	struct timer stalled; /* no job has ended for HUNG_DISK_MS */
	struct error failure; /* ERR_NONE if there is none */
	job_done *done;       /* NULL once it has run */
	void *context;
};

static void report(struct save_run *s)
{
	job_done *done = s->done;

	s->done = NULL;
	if (done)
		done(s->context, s->failure.kind ? &s->failure : NULL);
}

static void on_stalled(void *context)
{
	struct save_run *s = context;

	error_set(&s->failure, ERR_SYSTEM, "the disk of %s does not answer", state_root.machine);
	report(s);
}

static void advance(void *context)
{
	struct save_run *s = context;

	while (!s->jobs && *s->step && !(s->stops_at_failure && s->failure.kind)) {
		if (!(*s->step)(s)) {
			timer_start(&s->timer, POLL_MS);
			return;
		}
		s->step++;
		s->step_began_ms = clock_now_ms();
	}
	if (s->jobs)
		return;
	report(s);
	timer_free(&s->timer);
	timer_free(&s->stalled);
	free(s);
}

/* Count a job, and return the context for its on_job_done. */
static struct save_run *add_job(struct save_run *s)
{
	s->jobs++;
	return s;
}

static void on_job_done(void *context, const struct error *err)
{
	struct save_run *s = context;

	if (err && !s->failure.kind)
		s->failure = *err;
	if (!s->stops_at_failure)
		timer_start(&s->stalled, HUNG_DISK_MS);
	if (--s->jobs)
		return;
	s->step_began_ms = clock_now_ms();
	timer_start(&s->timer, 0);
}

/* Without an answer, the screens that were last published are the best there are. */
static void on_published(void *context, struct kaval_answer *answer UNUSED)
{
	on_job_done(context, NULL);
}

static bool publish_screens(struct save_run *s)
{
	kaval_call_on(VERB_PTY_SYNC, NULL, s->stops_at_failure ? KAVAL_SYNC_MS : LEAVING_KAVAL_MS,
	              on_published, add_job(s));
	return true;
}

static bool run_sensors(struct save_run *s UNUSED)
{
	struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_is_active(t))
			terminal_observe(t);
	return true;
}

static bool await_agents(struct save_run *s)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (agent_watch_is_pending(t->observed.agent))
			return clock_now_ms() - s->step_began_ms >= AGENT_READING_MS;
	return true;
}

static bool save_running(struct save_run *s)
{
	struct terminal *t;

	TERMINAL_FOREACH(t) {
		if (ended_last_screen(t) == LAST_SCREEN_UNSAVED)
			ended_save_screen(t);
		if (!terminal_is_active(t))
			continue;
		resume_state_update(t, false);
		record_store_save(&t->record, on_job_done, add_job(s));
		if (terminal_store(t) && !screen_save_is_current(t))
			screen_save_running(t, on_job_done, add_job(s));
	}
	return true;
}

static bool await_last_screens(struct save_run *s)
{
	const struct terminal *t;

	if (ended_is_saving())
		return false;
	TERMINAL_FOREACH(t)
		if (ended_last_screen(t) == LAST_SCREEN_UNSAVED && !s->failure.kind)
			s->failure = *ended_last_failure();
	return true;
}

static bool flush_records(struct save_run *s)
{
	record_store_flush(on_job_done, add_job(s));
	return true;
}

static bool check_last_screens(struct save_run *s)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (ended_last_screen(t) == LAST_SCREEN_UNSAVED && !s->failure.kind)
			error_set(&s->failure, ERR_SYSTEM,
			          "the last screen of terminal %.8s cannot be saved; see `kolu "
			          "doctor`",
			          t->record.id);
	return true;
}

/* Ended terminals are included, as a last screen that only kaval has would go when kaval stops. */
static bool save_for_parking(struct save_run *s)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_is_active(t) || ended_last_screen(t) == LAST_SCREEN_UNSAVED)
			save_before_hangup(t->record.id, on_job_done, add_job(s));
	return true;
}

/* Saving hundreds of screens takes a while, in which some have had more output. */
static bool save_newer_output(struct save_run *s)
{
	const struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_is_active(t) && !screen_save_is_current(t))
			save_before_hangup(t->record.id, on_job_done, add_job(s));
	return true;
}

static void on_hung_up(void *context, const struct error *err)
{
	on_job_done(context, err && err->kind == ERR_PENDING ? NULL : err);
}

static bool hang_up_all(struct save_run *s)
{
	struct terminal *t;

	TERMINAL_FOREACH(t)
		if (terminal_is_active(t))
			hangup_terminal(t, HANGUP_PARK, on_hung_up, add_job(s));
	return true;
}

static struct save_run *begin(save_step *const *steps, job_done *done, void *context)
{
	struct save_run *s = xcalloc(1, sizeof *s);

	*s = (struct save_run){ .step = steps, .done = done, .context = context };
	timer_init(&s->stalled, on_stalled, s);
	timer_init(&s->timer, advance, s);
	timer_start(&s->timer, 0);
	return s;
}

void save_all(job_done *done, void *context)
{
	static save_step *const STEPS[] = {
		publish_screens,    run_sensors,   await_agents,       save_running,
		await_last_screens, flush_records, check_last_screens, NULL,
	};

	begin(STEPS, done, context);
}

void save_all_and_park(job_done *done, void *context)
{
	static save_step *const STEPS[] = {
		publish_screens,    save_for_parking, publish_screens,
		save_newer_output,  flush_records,    hang_up_all,
		await_last_screens, flush_records,    NULL,
	};

	begin(STEPS, done, context)->stops_at_failure = true;
}
