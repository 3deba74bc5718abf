#include "padi/brain/gate.h"

#include <inttypes.h>

#include "padi/base/path_queue.h"
#include "padi/base/settings.h"
#include "padi/brain/follow.h"
#include "padi/link/kaval.h"
#include "proto/advice/setup.h"
#include "proto/lib/clock.h"

enum { KAVAL_MS = 8000, MINUTE_MS = 60000 };

/* On copies, as another thread looks at them. */
struct sending {
	struct brain *brain;
	struct call *call; /* NULL if the armed gate sends it */
	int64_t number, episode, disarmings;
	uint64_t human_inputs;
	struct glance glance;
	struct ruling ruling;
};

struct arming {
	struct brain *brain;
	struct call *call;
	int64_t disarmings;
};

bool gate_bars(struct never *never, const struct glance *g, struct ruling *v)
{
	const char *pattern;

	if (never_is_credential_prompt(g->prompt))
		ruling_bar(v, "%s", GATE_CREDENTIAL);
	else if ((pattern = never_for_screen(never, g->screen)))
		ruling_bar(v, "the screen is on the never-send list: %s", pattern);
	else if (*v->advice.keys && (pattern = never_for_keys(never, g->prompt, v->advice.keys)))
		ruling_bar(v, "the keys are on the never-send list: %s", pattern);
	return v->is_barred;
}

static void record(struct sending *s, const char *kind, char *text, job_done *done)
{
	brain_record(s->brain, (struct entry){ .kind = kind, .text = text, .number = s->number },
	             done, s);
	free(text);
}

/* err is NULL if it was sent. */
static void finish(struct sending *s, const struct error *err)
{
	struct brain *b = s->brain;
	struct reading *r = brain_reading(b, s->number);
	bool is_unknown = err && (err->kind == ERR_UNANSWERED || err->kind == ERR_UNCONFIRMED);

	if (r)
		r->state = !err ? READING_SENT : is_unknown ? READING_UNCONFIRMED : READING_OFFERED;
	if (r && s->ruling.is_barred)
		r->ruling = s->ruling;
	if ((!err || is_unknown) && s->episode == b->episode)
		b->episode++;
	b->follow.script_inputs += !err;
	b->gate.is_sending = false;
	if (err)
		record(s, is_unknown ? "unconfirmed" : "refused",
		       xasprintf("reading %" PRId64 " %s: %s", s->number,
		                 is_unknown ? "may have been sent" : "was not sent", err->message),
		       NULL);
	else if (s->call)
		record(s, "delivered",
		       xasprintf("reading %" PRId64 " was sent, as accepted", s->number), NULL);
	else
		record(s, "armed-sent",
		       xasprintf("the armed brain sent reading %" PRId64, s->number), NULL);
	follow_inputs(b);

	if (s->call && err)
		call_error(s->call, err);
	else if (s->call)
		brain_answer(b, s->call);
	glance_free(&s->glance);
	free(s);
	gate_consider(b);
}

static void on_written(void *context, struct kaval_answer *answer)
{
	struct sending *s = context;

	if (answer->err && answer->err->kind == ERR_HIDDEN)
		ruling_bar(&s->ruling, "%s", GATE_CREDENTIAL);
	finish(s, answer->err);
}

/* kaval checks the screen, the count of human keys and the PTY's echo in the step that types. */
static void on_announced(void *context, const struct error *err)
{
	struct sending *s = context;
	AUTO(freep) char *hash = xasprintf("%016" PRIx64, s->glance.hash);
	struct pack args = { 0 };
	struct error late;

	if (!err && s->episode != s->brain->episode) {
		error_set(&late, ERR_SCREEN_CHANGED,
		          "the screen is no longer the one that it judged");
		err = &late;
	} else if (!err && !s->call && s->disarmings != s->brain->gate.disarmings) {
		error_set(&late, ERR_CHANGED, "the brain was disarmed");
		err = &late;
	}
	if (err) {
		finish(s, err);
		return;
	}
	pack_str(&args, "id", s->brain->id);
	pack_bin(&args, "data", bytes_of(s->ruling.advice.keys));
	pack_str(&args, "screen", hash);
	pack_int(&args, "humanKeys", (int64_t)s->human_inputs);
	pack_int(&args, "token", id_new_token());
	kaval_call(VERB_PTY_WRITE_ADVICE, &args, KAVAL_MS, on_written, s);
}

/* Nothing is sent that the audit does not already have. */
static void on_cleared(void *context, const struct error *err)
{
	struct sending *s = context;
	AUTO(freep) char *grade = ruling_grade(&s->ruling);

	if (err)
		finish(s, err);
	else if (s->call)
		record(s, "accepted",
		       xasprintf("accepted reading %" PRId64 ", %s", s->number, grade),
		       on_announced);
	else
		record(s, "armed-sending",
		       xasprintf("the armed brain is sending reading %" PRId64, s->number),
		       on_announced);
}

/* By the list as it is now. */
static int clear(void *context, struct error *err)
{
	struct sending *s = context;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_free) struct never *never = advice_setup(&config, err);

	if (!never)
		return -1;
	return gate_bars(never, &s->glance, &s->ruling)
	               ? FAIL(err, ERR_NEVER_SEND, "%s", s->ruling.advice.why)
	               : 0;
}

static void begin(struct brain *b, struct reading *r, uint64_t human_inputs, struct call *call)
{
	struct sending *s = xcalloc(1, sizeof *s);

	*s = (struct sending){ b,
		               call,
		               r->number,
		               r->episode,
		               b->gate.disarmings,
		               human_inputs,
		               glance_dup(&r->glance),
		               r->ruling };
	r->state = READING_SENDING;
	b->gate.is_sending = true;
	brain_changed(b);
	job_spawn(clear, on_cleared, s);
}

static int check_offered(const struct brain *b, const struct reading *r, int64_t number,
                         struct error *err)
{
	if (!r && number > b->standing.last_number)
		return FAIL(err, ERR_NO_SUCH_READING,
		            "there is no reading %" PRId64 "; see `kolu brain readings`", number);
	if (!r)
		return FAIL(err, ERR_STALE,
		            "reading %" PRId64
		            " is no longer offered, as it is old or from before a restart; "
		            "`kolu brain log` says whether it was sent",
		            number);
	if (r->ruling.is_barred)
		return FAIL(err, ERR_NEVER_SEND, "reading %" PRId64 " is refused for good: %s",
		            number, r->ruling.advice.why);
	if (r->state != READING_OFFERED)
		return FAIL(err, ERR_SPENT, "reading %" PRId64 " has been sent already", number);
	if (r->ruling.advice.action != ACTION_SEND)
		return FAIL(err, ERR_NO_KEYS, "reading %" PRId64 " suggests no keys", number);
	if (r->episode != b->episode || !brain_store(b))
		return FAIL(err, ERR_SCREEN_CHANGED,
		            "the screen is no longer the one that reading %" PRId64 " judged",
		            number);
	return b->gate.is_sending ? FAIL(err, ERR_BUSY, "another reading is being sent") : 0;
}

void gate_accept(struct brain *b, struct call *call)
{
	int64_t number = value_int(call->args, "number", 0),
	        token = value_int(call->args, "token", 0);
	struct reading *r = brain_reading(b, number);
	struct error err;

	if (r && r->state == READING_SENT && token && r->sender == token) {
		brain_answer(b, call);
	} else if (check_offered(b, r, number, &err) < 0) {
		call_error(call, &err);
	} else {
		follow_inputs(b);
		r->sender = token;
		begin(b, r, b->follow.human_inputs, call);
	}
}

static void on_rested(void *context)
{
	gate_consider(context);
}

void gate_consider(struct brain *b)
{
	struct reading *r = TAILQ_LAST(&b->readings, readings);
	int64_t gap_ms = MINUTE_MS / settings_get(CONFIG_BRAIN_SENDS_PER_MINUTE)->number;
	int64_t left_ms = b->gate.sent_ms ? b->gate.sent_ms + gap_ms - clock_now_ms() : 0;

	if (!b->gate.is_armed || !r || r->was_tried_armed || !ruling_is_routine(&r->ruling) ||
	    check_offered(b, r, r->number, &(struct error){ 0 }) < 0)
		return;
	if (left_ms > 0) {
		timer_start(&b->gate.timer, left_ms);
		return;
	}
	r->was_tried_armed = true;
	b->gate.sent_ms = clock_now_ms();
	begin(b, r, b->gate.human_inputs, NULL);
}

void gate_disarm(struct brain *b, const char *why)
{
	b->gate.disarmings++;
	if (!b->gate.is_armed)
		return;
	b->gate.is_armed = false;
	brain_note(b, "disarmed", "disarmed: %s", why);
}

static int check_list(void *context UNUSED, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_free) struct never *never = advice_setup(&config, err);

	return never ? 0 : -1;
}

static void on_list_checked(void *context, const struct error *err)
{
	AUTO(freep) struct arming *a = context;
	struct brain *b = a->brain;

	follow_inputs(b);
	if (err) {
		call_error(a->call, err);
	} else if (!b->standing.goal || !brain_store(b)) {
		call_fail(a->call, ERR_NOT_WATCHED,
		          "terminal %.8s is not running, or not watched; see `kolu brain watch`",
		          b->id);
	} else if (a->disarmings != b->gate.disarmings) {
		call_fail(a->call, ERR_CHANGED,
		          "a person typed or disarmed it meanwhile, so it is not armed");
	} else {
		bool was_armed = b->gate.is_armed;

		b->gate.is_armed = true;
		if (!was_armed)
			brain_note(b, "armed", "armed");
		brain_answer(b, a->call);
		gate_consider(b);
	}
}

void gate_arm(struct brain *b, struct call *call)
{
	if (value_get(call->args, "retryAfterMs") && !b->gate.is_armed) {
		call_fail(call, ERR_CHANGED,
		          "the connection was lost meanwhile, so it is not armed");
		return;
	}
	struct arming *a = xcalloc(1, sizeof *a);

	if (!b->gate.timer.event)
		timer_init(&b->gate.timer, on_rested, b);
	follow_inputs(b);
	b->gate.human_inputs = b->follow.human_inputs;
	*a = (struct arming){ b, call, b->gate.disarmings };
	path_queue_run(GATE_SETUP_FILES, check_list, on_list_checked, a);
}
