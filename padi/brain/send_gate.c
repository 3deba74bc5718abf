#include "padi/brain/send_gate.h"

#include <inttypes.h>

#include "padi/base/path_queue.h"
#include "padi/base/settings.h"
#include "padi/connections/kaval.h"
#include "proto/advice/brain_config.h"
#include "proto/lib/clock.h"

enum { KAVAL_MS = 8000, MINUTE_MS = 60000 };
enum { INPUT_MERGE_MS = 10000 }; /* input of one kind within this time is one audit entry */

/* The sample and the decision are copies, because apply_list uses them on another thread. */
struct pending_send {
	struct brain *brain;
	struct call *call; /* NULL if the armed brain sends by itself */
	int64_t number, generation, disarm_count;
	uint64_t human_inputs;
	struct screen_sample sample;
	struct decision decision;
};

struct pending_arm {
	struct brain *brain;
	struct call *call;
	int64_t disarm_count;
};

static void audit_input(struct brain *b, const char *kind, const char *text)
{
	if (!streq_ptr(b->last_audit_kind, kind) ||
	    clock_now_ms() - b->last_audit_ms > INPUT_MERGE_MS)
		brain_note(b, kind, "%s", text);
}

/* The first counts of a new watch or process are only the baseline, and are not audited. */
void send_gate_sync_inputs(struct brain *b)
{
	const struct store *store = brain_store(b);
	if (!store)
		return;
	uint64_t human = store->input.state.counts[INPUT_HUMAN],
	         script = store->input.state.counts[INPUT_SCRIPT];

	if (human != b->gate.human_inputs && b->watch.pid)
		audit_input(b, "typed", "a person typed");
	b->gate.human_inputs = human;
	if (human != b->gate.armed_human_inputs)
		send_gate_disarm(b, "a person typed");
	/* kaval counts our own keys as a script's. end_send allows for them, so wait for that. */
	if (b->gate.is_sending)
		return;
	if (script > b->gate.script_inputs && b->watch.pid)
		audit_input(b, "script", "a script sent input");
	b->gate.script_inputs = script;
}

/* err is NULL if the keys were typed. */
static void end_send(struct pending_send *s, const struct error *err)
{
	struct brain *b = s->brain;
	struct brain_reading *r = brain_find_reading(b, s->number);
	struct audit_entry entry = { .number = s->number };
	bool is_unknown = err && (err->kind == ERR_UNANSWERED || err->kind == ERR_UNCONFIRMED);

	if (r)
		r->state = !err ? READING_SENT : is_unknown ? READING_UNCONFIRMED : READING_OFFERED;
	if (r && s->decision.is_refused)
		r->decision = s->decision;
	if ((!err || is_unknown) && s->generation == b->generation)
		b->generation++;
	b->gate.script_inputs += !err;
	b->gate.is_sending = false;
	entry.kind = is_unknown ? "unconfirmed"
	             : err      ? "refused"
	             : s->call  ? "delivered"
	                        : "armed-sent";
	if (err)
		brain_audit(b, entry, NULL, NULL, "reading %" PRId64 " %s: %s", s->number,
		            is_unknown ? "may have been sent" : "was not sent", err->message);
	else if (s->call)
		brain_audit(b, entry, NULL, NULL, "reading %" PRId64 " was sent, as accepted",
		            s->number);
	else
		brain_audit(b, entry, NULL, NULL, "the armed brain sent reading %" PRId64,
		            s->number);
	send_gate_sync_inputs(b);

	if (s->call && err)
		call_error(s->call, err);
	else if (s->call)
		brain_reply(b, s->call);
	screen_sample_free(&s->sample);
	free(s);
	send_gate_try_armed(b);
}

static void on_written(void *context, struct kaval_answer *answer)
{
	struct pending_send *s = context;

	if (answer->err && answer->err->kind == ERR_HIDDEN)
		decision_refuse_credential(&s->decision);
	end_send(s, answer->err);
}

static void write_keys(struct pending_send *s)
{
	AUTO(freep) char *hash = xasprintf("%016" PRIx64, s->sample.hash);
	struct pack args = { 0 };

	pack_str(&args, "id", s->brain->id);
	pack_bin(&args, "data", bytes_of(s->decision.advice.keys));
	pack_str(&args, "screen", hash);
	pack_int(&args, "humanKeys", (int64_t)s->human_inputs);
	pack_int(&args, "token", id_new_token());
	kaval_call(VERB_PTY_WRITE_ADVICE, &args, KAVAL_MS, on_written, s);
}

static void on_audited(void *context, const struct error *err)
{
	struct pending_send *s = context;

	if (err)
		end_send(s, err);
	else if (s->generation != s->brain->generation)
		end_send(s, &(struct error){ ERR_SCREEN_CHANGED,
		                             "the screen is no longer the one that it judged" });
	else if (!s->call && s->disarm_count != s->brain->gate.disarm_count)
		end_send(s, &(struct error){ ERR_CHANGED, "the brain was disarmed" });
	else
		write_keys(s);
}

static void on_list_applied(void *context, const struct error *err)
{
	struct pending_send *s = context;
	AUTO(freep) char *grade = decision_grade(&s->decision);
	struct audit_entry entry = { .kind = s->call ? "accepted" : "armed-sending",
		                     .number = s->number };

	if (err)
		end_send(s, err);
	else if (s->call)
		brain_audit(s->brain, entry, on_audited, s, "accepted reading %" PRId64 ", %s",
		            s->number, grade);
	else
		brain_audit(s->brain, entry, on_audited, s,
		            "the armed brain is sending reading %" PRId64, s->number);
}

static int apply_list(void *context, struct error *err)
{
	struct pending_send *s = context;
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_send_free) struct never_send *list = brain_config_load(&config, err);

	if (list && decision_apply_list(&s->decision, list, &s->sample))
		return FAIL(err, ERR_NEVER_SEND, "%s", s->decision.advice.why);
	return list ? 0 : -1;
}

static void start_send(struct brain *b, struct brain_reading *r, struct call *call)
{
	struct pending_send *s = xcalloc(1, sizeof *s);

	*s = (struct pending_send){ b, call, r->number, r->generation, .decision = r->decision };
	s->disarm_count = b->gate.disarm_count;
	s->human_inputs = call ? b->gate.human_inputs : b->gate.armed_human_inputs;
	s->sample = screen_sample_dup(&r->sample);
	r->state = READING_SENDING;
	b->gate.is_sending = true;
	brain_changed(b);
	job_spawn(apply_list, on_list_applied, s);
}

static int check_sendable(const struct brain *b, const struct brain_reading *r, int64_t number,
                          struct error *err)
{
	if (!r && number > b->stored.last_number)
		return FAIL(err, ERR_NO_SUCH_READING,
		            "there is no reading %" PRId64 "; see `kolu brain readings`", number);
	if (!r)
		return FAIL(err, ERR_STALE,
		            "reading %" PRId64
		            " is no longer offered, as it is old or from before a restart; "
		            "`kolu brain log` says whether it was sent",
		            number);
	if (r->decision.is_refused)
		return FAIL(err, ERR_NEVER_SEND, "reading %" PRId64 " is refused for good: %s",
		            number, r->decision.advice.why);
	if (r->state != READING_OFFERED)
		return FAIL(err, ERR_SPENT, "reading %" PRId64 " has been sent already", number);
	if (r->decision.advice.action != ACTION_SEND)
		return FAIL(err, ERR_NO_KEYS, "reading %" PRId64 " suggests no keys", number);
	if (r->generation != b->generation || !brain_store(b))
		return FAIL(err, ERR_SCREEN_CHANGED,
		            "the screen is no longer the one that reading %" PRId64 " judged",
		            number);
	return b->gate.is_sending ? FAIL(err, ERR_BUSY, "another reading is being sent") : 0;
}

void send_gate_accept(struct brain *b, struct call *call)
{
	int64_t number = value_int(call->args, "number", 0),
	        token = value_int(call->args, "token", 0);
	struct brain_reading *r = brain_find_reading(b, number);
	struct error err;

	if (r && r->state == READING_SENT && token && r->accept_token == token) {
		brain_reply(b, call);
	} else if (check_sendable(b, r, number, &err) < 0) {
		call_error(call, &err);
	} else {
		send_gate_sync_inputs(b);
		r->accept_token = token;
		start_send(b, r, call);
	}
}

static void on_rate_allows(void *context)
{
	send_gate_try_armed(context);
}

void send_gate_try_armed(struct brain *b)
{
	struct brain_reading *r = TAILQ_LAST(&b->readings, brain_readings);
	int64_t gap_ms = MINUTE_MS / settings_get(CONFIG_BRAIN_SENDS_PER_MINUTE)->number;
	int64_t left_ms = b->gate.sent_ms ? b->gate.sent_ms + gap_ms - clock_now_ms() : 0;

	if (!b->gate.is_armed || !r || r->was_tried_armed || !decision_is_safe(&r->decision) ||
	    check_sendable(b, r, r->number, &(struct error){ 0 }) < 0)
		return;
	if (left_ms > 0) {
		timer_start(&b->gate.timer, left_ms);
		return;
	}
	r->was_tried_armed = true;
	b->gate.sent_ms = clock_now_ms();
	start_send(b, r, NULL);
}

void send_gate_disarm(struct brain *b, const char *why)
{
	b->gate.disarm_count++;
	if (!b->gate.is_armed)
		return;
	b->gate.is_armed = false;
	brain_note(b, "disarmed", "disarmed: %s", why);
}

static int check_config(void *context UNUSED, struct error *err)
{
	AUTO(config_free) struct config config = { 0 };
	AUTO(never_send_free) struct never_send *list = brain_config_load(&config, err);

	return list ? 0 : -1;
}

static void on_config_checked(void *context, const struct error *err)
{
	AUTO(freep) struct pending_arm *a = context;
	struct brain *b = a->brain;

	send_gate_sync_inputs(b);
	if (err) {
		call_error(a->call, err);
	} else if (!b->stored.goal || !brain_store(b)) {
		call_fail(a->call, ERR_NOT_WATCHED,
		          "terminal %.8s is not running, or not watched; see `kolu brain watch`",
		          b->id);
	} else if (a->disarm_count != b->gate.disarm_count) {
		call_fail(a->call, ERR_CHANGED,
		          "a person typed or disarmed it meanwhile, so it is not armed");
	} else {
		bool was_armed = b->gate.is_armed;

		b->gate.is_armed = true;
		if (!was_armed)
			brain_note(b, "armed", "armed");
		brain_reply(b, a->call);
		send_gate_try_armed(b);
	}
}

void send_gate_arm(struct brain *b, struct call *call)
{
	if (value_get(call->args, "retryAfterMs") && !b->gate.is_armed) {
		call_fail(call, ERR_CHANGED,
		          "the connection was lost meanwhile, so it is not armed");
		return;
	}
	struct pending_arm *a = xcalloc(1, sizeof *a);

	if (!b->gate.timer.event)
		timer_init(&b->gate.timer, on_rate_allows, b);
	send_gate_sync_inputs(b);
	b->gate.armed_human_inputs = b->gate.human_inputs;
	*a = (struct pending_arm){ b, call, b->gate.disarm_count };
	path_queue_run(BRAIN_CONFIG_PATH_KEY, check_config, on_config_checked, a);
}
