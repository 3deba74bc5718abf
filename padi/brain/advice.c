#include "padi/brain/advice.h"

#include <inttypes.h>

#include "padi/brain/committee.h"
#include "padi/brain/send_gate.h"
#include "padi/connections/kaval.h"
#include "proto/advice/brain_config.h"
#include "proto/lib/clock.h"
#include "proto/lib/rate.h"

enum { ASKS_MAX = 3, KAVAL_MS = 8000 };

static struct job_queue reading_slots = { .limit = 8 };

/* The job's thread must not read the brain, so the job has copies of what the thread needs. */
struct reading_job {
	struct brain *brain;
	struct brain_reading *reading;
	char *goal;
	int64_t tokens_today;
};

struct alert_job {
	struct brain *brain;
	int64_t number;
	char *message;
	int destinations;
};

static int send_alert(void *context, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	struct alert_job *job = context;

	config_load(&config);
	job->destinations = committee_alert(&config, job->message, err);
	return MIN(job->destinations, 0);
}

static void on_alert_sent(void *context, const struct error *err)
{
	AUTO(freep) struct alert_job *job = context;

	if (err)
		brain_note(job->brain, "failed", "could not page for reading %" PRId64 ": %s",
		           job->number, err->message);
	else if (job->destinations)
		brain_note(job->brain, "paged", "paged for reading %" PRId64, job->number);
	free(job->message);
}

static void start_alert(struct brain *b, const struct brain_reading *r)
{
	const struct terminal *t = terminal_find(b->id);
	struct alert_job *job = xcalloc(1, sizeof *job);
	AUTO(freep) char *grade = decision_grade(&r->decision);

	b->advice.has_alerted = true;
	*job = (struct alert_job){ .brain = b, .number = r->number };
	job->message = xasprintf("%.8s %s: reading %" PRId64 ", %s: %s\n", b->id,
	                         t && terminal_record(t)->name ? terminal_record(t)->name : "",
	                         r->number, grade, r->decision.advice.why);
	job_spawn(send_alert, on_alert_sent, job);
}

/* A screen that is refused never leaves padi. */
static int make_reading(void *context, struct error *err)
{
	struct reading_job *job = context;
	struct brain_reading *r = job->reading;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_send_free) struct never_send *list = brain_config_load(&config, err);
	if (!list)
		return -1;
	int64_t cap = config.values[CONFIG_COMMITTEE_DAILY_TOKENS].number;

	if (r->decision.is_refused || decision_apply_list(&r->decision, list, &r->sample))
		return 0;
	if (job->tokens_today >= cap)
		return FAIL(err, ERR_CAPPED,
		            "today's cap of %" PRId64
		            " tokens is spent; it is daily_tokens under [committee]",
		            cap);
	r->tokens = committee_ask(&config, job->goal, &r->sample, &r->decision, err);
	if (r->tokens < 0)
		return -1;
	decision_make(&r->decision, r->sample.has_draft);
	decision_apply_list(&r->decision, list, &r->sample);
	return 0;
}

static void end_job(struct reading_job *job)
{
	struct brain *b = job->brain;

	if (job->reading)
		brain_reading_free(job->reading);
	free(job->goal);
	free(job);
	job_queue_release(&b->advice.slot);
	brain_changed(b);
	if (b->advice.is_due)
		timer_start(&b->advice.timer, 0);
}

static void on_audited(void *context, const struct error *err)
{
	struct reading_job *job = context;
	struct brain *b = job->brain;
	struct brain_reading *r = job->reading;
	const struct brain_reading *last = TAILQ_LAST(&b->readings, brain_readings);
	bool is_same_refusal = last && last->decision.is_refused &&
	                       streq(last->decision.advice.why, r->decision.advice.why);

	brain_set_problem(b, err ? err->message : NULL);
	if (!err) {
		brain_add_reading(b, r);
		job->reading = NULL;
	}
	if (!err && r->generation == b->generation) {
		if (decision_needs_alert(&r->decision) && !b->advice.has_alerted &&
		    !is_same_refusal)
			start_alert(b, r);
		/* Two doublings for each ask: the pause is 4, and then 16, times quiet_ms. */
		if (decision_needs_retry(&r->decision) && b->advice.asks < ASKS_MAX)
			timer_start(&b->advice.timer,
			            backoff_after(2 * b->advice.asks + 1, b->watch.sampler.quiet_ms,
			                          INT64_MAX));
		send_gate_try_armed(b);
	}
	end_job(job);
}

/* A reading's number is stored before anyone sees it, so that no later padi uses it again. */
static void on_reading_made(void *context, const struct error *err)
{
	struct reading_job *job = context;
	struct brain *b = job->brain;
	struct brain_reading *r = job->reading;

	if (err) {
		AUTO(freep)
		char *problem = xasprintf("no reading: %s. `kolu brain watch %.8s` tries again",
		                          err->message, b->id);

		if (!streq_ptr(b->problem, problem))
			brain_note(b, "failed", "%s", problem);
		brain_set_problem(b, problem);
		end_job(job);
		return;
	}
	r->number = ++b->stored.last_number;
	r->at = clock_epoch_ms();
	b->stored.tokens += r->tokens;
	b->stored.hash = r->sample.hash;
	b->stored.text_hash = r->sample.text_hash;
	b->stored.sticky = r->decision.sticky;

	const struct model_answer *advice = &r->decision.advice;
	AUTO(freep) char *grade = decision_grade(&r->decision);
	struct audit_entry entry = { .kind = "reading", .number = r->number, .tokens = r->tokens };

	entry.keys = *advice->keys ? advice->keys : NULL;
	brain_audit(b, entry, on_audited, job, "reading %" PRId64 ", %s: %s", r->number, grade,
	            advice->why);
}

static void on_echo_checked(void *context, struct kaval_answer *answer)
{
	struct reading_job *job = context;

	if (value_bool(answer->result, "hidden"))
		decision_refuse_credential(&job->reading->decision);
	if (answer->err)
		on_reading_made(job, answer->err);
	else
		job_spawn(make_reading, on_reading_made, job);
}

static unsigned earlier_findings(const struct brain *b, uint64_t text_hash)
{
	unsigned sticky = b->stored.text_hash == text_hash ? b->stored.sticky : 0;
	const struct brain_reading *r;

	TAILQ_FOREACH(r, &b->readings, entry)
		sticky |= r->sample.text_hash == text_hash ? r->decision.sticky : 0;
	return sticky;
}

static void on_slot_granted(void *context)
{
	struct brain *b = context;

	/* This reading is of the latest screen, even one that came during the wait for the slot. */
	timer_stop(&b->advice.timer);
	b->advice.is_due = false;
	if (b->advice.generation != b->generation) { /* keys were sent, or the watch has ended */
		job_queue_release(&b->advice.slot);
		return;
	}
	struct reading_job *job = xcalloc(1, sizeof *job);
	struct brain_reading *r = xcalloc(1, sizeof *r);

	r->generation = b->generation;
	r->sample = screen_sample_dup(&b->advice.sample);
	r->decision.sticky = earlier_findings(b, r->sample.text_hash);
	*job = (struct reading_job){ b, r, xstrdup(b->stored.goal), brain_db_tokens_today() };
	b->advice.asks++;
	brain_changed(b);
	kaval_call_on(VERB_PTY_UNREAD, b->id, KAVAL_MS, on_echo_checked, job);
}

static void on_due(void *context)
{
	struct brain *b = context;

	b->advice.is_due = true;
	if (b->advice.slot.state == JOB_SLOT_UNUSED)
		job_queue_acquire(&reading_slots, &b->advice.slot, on_slot_granted, b);
}

void advice_begin(struct brain *b, const struct screen_sample *screen)
{
	/* Attaching from a window of another size rewraps and redraws the screen. It is still the
	 * same screen, so it keeps its text_hash, and with that its sticky findings. */
	struct screen_sample *last = &b->advice.sample;
	bool was_only_resized =
	        last->hash && last->size != screen->size && last->inputs == screen->inputs;
	uint64_t text_hash = was_only_resized || last->hash == screen->hash ? last->text_hash
	                                                                    : screen->text_hash;

	screen_sample_free(last);
	b->advice.sample = screen_sample_dup(screen);
	b->advice.sample.text_hash = text_hash;
	b->advice.generation = ++b->generation;
	b->advice.asks = 0;
	b->advice.has_alerted = false;
	if (!b->advice.timer.event)
		timer_init(&b->advice.timer, on_due, b);
	timer_start(&b->advice.timer, 0);
	brain_changed(b);
}
