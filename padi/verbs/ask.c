/* agent_ask: submit a prompt between turns, wait for the turn to begin and end, and reply with the
 * agent's last message: from its transcript if that has it, else from the screen. */
#include "padi/input/submit.h"
#include "padi/input/typing_encoder.h"
#include "padi/terminal/output_tail.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/store/receipts.h"

enum {
	POLL_MS = 10,
	DRAWN_MS = 200, /* of silence, after which the screen has the reply */
	DRAWING_MS = 2000,
	PROMPT_SLACK_MS = 50,
};

struct ask_request {
	struct sender sender;
	struct submission submission;
	pid_t agent_pid;  /* 0 until it is seen after the Enter */
	bool began;       /* there is evidence of the turn */
	bool overtaken;   /* while padi was restarting, another ask began a later turn */
	int64_t ended_ms; /* when the transcript was found to have no reply; else 0 */
};

static struct pack begin_answer(const struct sender *s, const char *result)
{
	struct pack out = { 0 };

	pack_str(&out, "id", s->id);
	pack_str(&out, "result", result);
	pack_bool(&out, "submitted", s->writes > SUBMIT_ENTER);
	pack_int(&out, "elapsedMs", clock_now_ms() - s->began_ms);
	return out;
}

static int answer_result(struct sender *s, const char *result)
{
	struct pack out = begin_answer(s, result);

	return sender_answer(s, &out);
}

static int answer_unconfirmed(struct sender *s, const char *why)
{
	struct pack out = begin_answer(s, "unconfirmed");

	pack_str(&out, "reason", why);
	return sender_answer(s, &out);
}

static void pack_screen(const struct input_snapshot *snap, const char *key, struct pack *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	tail_read(snap->store, snap->head.rows, &text);
	pack_text(out, key, buf_bytes(&text));
}

static int answer_blocked(struct sender *s, const struct input_snapshot *snap)
{
	struct pack out = begin_answer(s, "blocked");

	if (snap->agent->question)
		pack_str(&out, "question", snap->agent->question);
	else
		pack_screen(snap, "question", &out);
	return sender_answer(s, &out);
}

static int answer_from_screen(struct ask_request *a, const struct input_snapshot *snap)
{
	if (snap->now_ms - snap->store->ring.last_monotonic_ms < DRAWN_MS &&
	    snap->now_ms - a->ended_ms < DRAWING_MS && snap->now_ms < a->sender.deadline_ms)
		return sender_retry_in(&a->sender, POLL_MS);
	struct pack out = begin_answer(&a->sender, "answered");

	pack_screen(snap, "reply", &out);
	pack_str(&out, "source", "screen");
	return sender_answer(&a->sender, &out);
}

static void on_replied(void *context, const char *reply)
{
	struct ask_request *a = context;
	struct sender *s = &a->sender;

	if (reply) {
		struct pack out = begin_answer(s, "answered");

		pack_str(&out, "reply", reply);
		pack_str(&out, "source", "transcript");
		sender_answer(s, &out);
	} else if (a->overtaken) {
		answer_unconfirmed(
		        s, "a later turn has begun, and no transcript has the reply to this one");
	} else {
		a->ended_ms = clock_now_ms();
		sender_resume(s);
	}
}

static int read_reply(struct ask_request *a, const struct input_snapshot *snap)
{
	int64_t entered_ms = a->sender.sent[SUBMIT_ENTER].monotonic_ms;

	a->sender.awaits_callback = true;
	agent_watch_reply(snap->observed->agent, epoch_ms_of(entered_ms) - PROMPT_SLACK_MS,
	                  on_replied, a);
	return 0;
}

/* Another ask has begun a later turn. If it did so soon after our Enter, it must have seen our turn
 * end. If not, it may only have given up waiting for ours to begin. */
static int follow_overtaken_turn(struct ask_request *a, const struct input_snapshot *snap)
{
	const struct store_receipt *next = receipt_find(snap->store, snap->line.turn_owner);

	a->overtaken = true;
	if (next &&
	    next->monotonic_ms - a->sender.sent[SUBMIT_ENTER].monotonic_ms < SUBMIT_CONFIRM_MS)
		return read_reply(a, snap);
	return answer_unconfirmed(&a->sender, "a later turn began while padi was restarting");
}

static int follow_turn(struct ask_request *a, const struct input_snapshot *snap)
{
	struct sender *s = &a->sender;
	const struct store_receipt *enter = &s->sent[SUBMIT_ENTER];
	enum phase phase = agent_phase(snap->agent);

	if (agent_watch_is_pending(snap->observed->agent) && snap->now_ms < s->deadline_ms)
		return sender_retry_in(s, POLL_MS);
	if (!snap->agent || (a->agent_pid && a->agent_pid != snap->agent->process.pid))
		return answer_result(s, snap->now_ms < s->deadline_ms ? "gone" : "timeout");
	a->agent_pid = snap->agent->process.pid;
	/* With no Enter since ours, what looked like the end was a pause within the turn. */
	if (phase & (PHASE_WORKING | PHASE_AWAITING) &&
	    snap->line.entered_offset == s->sent[s->writes - 1].output_offset)
		a->ended_ms = 0;
	if (a->ended_ms)
		return answer_from_screen(a, snap);
	if (snap->line.turn_owner != s->token)
		return follow_overtaken_turn(a, snap);
	if (phase == PHASE_AWAITING)
		return answer_blocked(s, snap);

	a->began |= phase == PHASE_WORKING ||
	            agent_shows_turn_since(snap->agent, enter->output_offset, enter->monotonic_ms);
	int64_t given_up_ms = s->sent[s->writes - 1].monotonic_ms + SUBMIT_CONFIRM_MS;

	if (a->began && phase == PHASE_WAITING)
		return read_reply(a, snap);
	if (!a->began && snap->now_ms >= given_up_ms)
		return answer_unconfirmed(s, "the agent showed no new turn within 15 s of Enter");
	if (snap->now_ms >= s->deadline_ms)
		return answer_result(s, "timeout");
	return sender_retry_in(s, a->began ? INT64_MAX : given_up_ms - snap->now_ms);
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct ask_request *a = (struct ask_request *)s;

	if (!s->writes && snap->now_ms >= s->deadline_ms)
		return answer_result(s, "timeout");
	if (!s->writes && !sender_is_next(s)) {
		sender_let_others_pass(s);
		return sender_wait(s);
	}
	int rc = submit_advance(s, &a->submission, snap, err);

	if (rc < 0 && err->kind == ERR_AWAITING)
		return answer_blocked(s, snap);
	return rc == 1 ? follow_turn(a, snap) : rc;
}

static int ended(struct sender *s, const struct terminal *t UNUSED, struct error *err UNUSED)
{
	return answer_result(s, "gone");
}

void verb_ask(struct call *call)
{
	static const struct sender_kind ASKING = { sizeof(struct ask_request), .observes = true,
		                                   .is_serialized = true, .step = step,
		                                   .ended = ended };
	struct error err;

	if (typing_check_prompt(call->args, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct ask_request *a = sender_new(call, &ASKING);
	if (!a)
		return;
	a->submission.own_turn = true;
	sender_resume(&a->sender);
}
