/* Each shutdown is a list of steps. A step starts any number of jobs, and the next step begins when
 * they are all done. */
#include "padi/shutdown.h"

#include "padi/authored/ledger.h"
#include "padi/ended.h"
#include "padi/hangup.h"
#include "padi/link/kaval.h"
#include "padi/restore/history.h"
#include "padi/restore/save.h"
#include "padi/restore/track.h"
#include "padi/verbs/handlers.h"
#include "proto/base/clock.h"

enum {
	LEAVING_KAVAL_MS = 500, /* the signal that ends padi may be ending kaval too */
	AGENT_READING_MS = 200,
	HUNG_DISK_MS = 10000,
	POLL_MS = 5,
};

struct shutdown;
/* Returns false to be run again in a moment. */
typedef bool shutdown_step(struct shutdown *s);

struct shutdown {
	shutdown_step *const *step; /* the next; the list ends with NULL */
	bool stops_at_failure;
	size_t jobs;
	int64_t step_began_ms;
	struct watch timer, stalled;
	struct error failure; /* its kind is empty if there is none */
	job_done *done;       /* NULL once it has run */
	void *context;
};

static void report(struct shutdown *s)
{
	job_done *done = s->done;

	s->done = NULL;
	if (done)
		done(s->context, *s->failure.kind ? &s->failure : NULL);
}

static void on_stalled(void *context)
{
	struct shutdown *s = context;

	error_set(&s->failure, "system", "the disk of %s does not answer",
	          handlers_root()->machine);
	report(s);
}

static void advance(void *context)
{
	struct shutdown *s = context;

	while (!s->jobs && *s->step && !(s->stops_at_failure && *s->failure.kind)) {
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
	watch_free(&s->timer);
	watch_free(&s->stalled);
	free(s);
}

/* Count a job, and return the context for its on_job_done. */
static struct shutdown *add_job(struct shutdown *s)
{
	s->jobs++;
	return s;
}

static void on_job_done(void *context, const struct error *err)
{
	struct shutdown *s = context;

	if (err && !*s->failure.kind)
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

static bool publish_screens(struct shutdown *s)
{
	kaval_call_on(VERB_PTY_SYNC, NULL, s->stops_at_failure ? SYNC_MS : LEAVING_KAVAL_MS,
	              on_published, add_job(s));
	return true;
}

static bool is_active(const struct member *m)
{
	return m->record.life.state == LIFE_ACTIVE;
}

static bool run_sensors(struct shutdown *s UNUSED)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_active(m))
			fleet_observe(m);
	return true;
}

static bool await_agents(struct shutdown *s)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (agent_watch_is_pending(m->observed.agent))
			return clock_now_ms() - s->step_began_ms >= AGENT_READING_MS;
	return true;
}

static bool save_running(struct shutdown *s)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry) {
		if (m->last_screen == LAST_SCREEN_UNSAVED)
			ended_archive(m);
		if (!is_active(m))
			continue;
		track_terminal(m, false);
		ledger_save(&m->record, on_job_done, add_job(s));
		if (m->store && !history_is_saved(m))
			history_save_running(m, on_job_done, add_job(s));
	}
	return true;
}

static bool await_last_screens(struct shutdown *s)
{
	const struct member *m;

	if (ended_is_saving())
		return false;
	TAILQ_FOREACH(m, &fleet, entry)
		if (m->last_screen == LAST_SCREEN_UNSAVED && !*s->failure.kind)
			s->failure = *ended_last_failure();
	return true;
}

static bool flush_records(struct shutdown *s)
{
	ledger_flush(on_job_done, add_job(s));
	return true;
}

static bool check_last_screens(struct shutdown *s)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (m->last_screen == LAST_SCREEN_UNSAVED && !*s->failure.kind)
			error_set(&s->failure, "system",
			          "the last screen of terminal %.8s cannot be saved; see `kolu "
			          "doctor`",
			          m->record.id);
	return true;
}

/* The last screens that only kaval has would go with it. */
static bool save_for_parking(struct shutdown *s)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_active(m) || m->last_screen == LAST_SCREEN_UNSAVED)
			save_terminal(m, on_job_done, add_job(s));
	return true;
}

/* Saving hundreds of screens takes a while, in which some have had more output. */
static bool save_newer_output(struct shutdown *s)
{
	const struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_active(m) && !history_is_saved(m))
			save_terminal(m, on_job_done, add_job(s));
	return true;
}

static void on_hung_up(void *context, struct member *m UNUSED, const struct error *err)
{
	on_job_done(context, err && streq(err->kind, "pending") ? NULL : err);
}

static bool hang_up(struct shutdown *s)
{
	struct member *m;

	TAILQ_FOREACH(m, &fleet, entry)
		if (is_active(m))
			hangup_terminal(m, HANGUP_PARK, on_hung_up, add_job(s));
	return true;
}

static struct shutdown *begin(shutdown_step *const *steps, job_done *done, void *context)
{
	struct shutdown *s = xcalloc(1, sizeof *s);

	*s = (struct shutdown){ .step = steps, .done = done, .context = context };
	timer_init(&s->stalled, on_stalled, s);
	timer_init(&s->timer, advance, s);
	timer_start(&s->timer, 0);
	return s;
}

void shutdown_save(job_done *done, void *context)
{
	static shutdown_step *const STEPS[] = {
		publish_screens,    run_sensors,   await_agents,       save_running,
		await_last_screens, flush_records, check_last_screens, NULL,
	};

	begin(STEPS, done, context);
}

void shutdown_park(job_done *done, void *context)
{
	static shutdown_step *const STEPS[] = {
		publish_screens,    save_for_parking, publish_screens,
		save_newer_output,  flush_records,    hang_up,
		await_last_screens, flush_records,    NULL,
	};

	begin(STEPS, done, context)->stops_at_failure = true;
}
