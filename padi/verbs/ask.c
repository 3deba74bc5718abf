/* agent_ask: submit a prompt between turns, see that a turn begins, and read how that one ends. */
#include "padi/input/submit.h"
#include "padi/input/typing.h"
#include "padi/terminal/tail.h"
#include "padi/verbs/handlers.h"
#include "proto/lib/clock.h"
#include "proto/store/receipts.h"

enum {
	LOOK_MS = 10,
	DRAWN_MS = 200, /* of silence, after which the screen has the reply */
	DRAWING_MS = 2000,
	PROMPT_SLACK_MS = 50,
};

struct asking {
	struct sender sender;
	struct submission submission;
	pid_t agent_pid; /* 0 until it is seen after the Enter */
	bool began;      /* there is evidence of the turn */
	bool overtaken; /* while this was away, another ask found the turn over and began its own */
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

static int answer_plainly(struct sender *s, const char *result)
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

static void pack_screen(const struct input_snapshot *v, const char *key, struct pack *out)
{
	AUTO(buf_free) struct buf text = { 0 };

	tail_read(v->store, v->head.rows, &text);
	pack_text(out, key, buf_bytes(&text));
}

static int answer_blocked(struct sender *s, const struct input_snapshot *v)
{
	struct pack out = begin_answer(s, "blocked");

	if (v->agent->question)
		pack_str(&out, "question", v->agent->question);
	else
		pack_screen(v, "question", &out);
	return sender_answer(s, &out);
}

static int answer_from_screen(struct asking *a, const struct input_snapshot *v)
{
	if (v->now_ms - v->store->ring.last_monotonic_ms < DRAWN_MS &&
	    v->now_ms - a->ended_ms < DRAWING_MS && v->now_ms < a->sender.deadline_ms)
		return sender_rest(&a->sender, LOOK_MS);
	struct pack out = begin_answer(&a->sender, "answered");

	pack_screen(v, "reply", &out);
	pack_str(&out, "source", "screen");
	return sender_answer(&a->sender, &out);
}

static void on_replied(void *context, const char *reply)
{
	struct asking *a = context;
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

static int read_reply(struct asking *a, const struct input_snapshot *v)
{
	int64_t entered_ms = a->sender.sent[SUBMIT_ENTER].monotonic_ms;

	a->sender.busy = true;
	agent_watch_reply(v->observed->agent, input_snapshot_epoch_ms(entered_ms) - PROMPT_SLACK_MS,
	                  on_replied, a);
	return 0;
}

/* The other ask waited either for this turn, or for as long as a turn may take to begin. */
static int follow_from_behind(struct asking *a, const struct input_snapshot *v)
{
	const struct store_receipt *next = receipt_find(v->store, v->line.turn_owner);

	a->overtaken = true;
	if (next &&
	    next->monotonic_ms - a->sender.sent[SUBMIT_ENTER].monotonic_ms < SUBMIT_CONFIRM_MS)
		return read_reply(a, v);
	return answer_unconfirmed(&a->sender, "a later turn began while padi was restarting");
}

static int follow_turn(struct asking *a, const struct input_snapshot *v)
{
	struct sender *s = &a->sender;
	const struct store_receipt *enter = &s->sent[SUBMIT_ENTER];
	enum phase phase = agent_phase(v->agent);

	if (agent_watch_is_pending(v->observed->agent) && v->now_ms < s->deadline_ms)
		return sender_rest(s, LOOK_MS);
	if (!v->agent || (a->agent_pid && a->agent_pid != v->agent->process.pid))
		return answer_plainly(s, v->now_ms < s->deadline_ms ? "gone" : "timeout");
	a->agent_pid = v->agent->process.pid;
	/* With no Enter since ours, what looked like the end was a pause within the turn. */
	if (phase & (PHASE_WORKING | PHASE_AWAITING) &&
	    v->line.entered_offset == s->sent[s->writes - 1].output_offset)
		a->ended_ms = 0;
	if (a->ended_ms)
		return answer_from_screen(a, v);
	if (v->line.turn_owner != s->token)
		return follow_from_behind(a, v);
	if (phase == PHASE_AWAITING)
		return answer_blocked(s, v);

	a->began |= phase == PHASE_WORKING ||
	            input_snapshot_shows_turn(v->agent, enter->output_offset, enter->monotonic_ms);
	int64_t given_up_ms = s->sent[s->writes - 1].monotonic_ms + SUBMIT_CONFIRM_MS;

	if (a->began && phase == PHASE_WAITING)
		return read_reply(a, v);
	if (!a->began && v->now_ms >= given_up_ms)
		return answer_unconfirmed(s, "the agent showed no new turn within 15 s of Enter");
	if (v->now_ms >= s->deadline_ms)
		return answer_plainly(s, "timeout");
	return sender_rest(s, a->began ? INT64_MAX : given_up_ms - v->now_ms);
}

static int look(struct sender *s, const struct input_snapshot *v, struct error *err)
{
	struct asking *a = (struct asking *)s;

	if (!s->writes && v->now_ms >= s->deadline_ms)
		return answer_plainly(s, "timeout");
	if (!s->writes && !sender_has_turn(s)) {
		sender_step_aside(s);
		return sender_queue(s);
	}
	int rc = submit_advance(s, &a->submission, v, err);

	if (rc < 0 && err->kind == ERR_AWAITING)
		return answer_blocked(s, v);
	return rc == 1 ? follow_turn(a, v) : rc;
}

static int ended(struct sender *s, const struct terminal *t UNUSED, struct error *err UNUSED)
{
	return answer_plainly(s, "gone");
}

void verb_ask(struct call *call)
{
	static const struct sender_kind ASKING = { sizeof(struct asking), .observes = true,
		                                   .takes_turns = true, .look = look,
		                                   .ended = ended };
	struct error err;

	if (typing_check_prompt(call->args, &err) < 0) {
		call_error(call, &err);
		return;
	}
	struct asking *a = sender_new(call, &ASKING);
	if (!a)
		return;
	a->submission.own_turn = true;
	sender_resume(&a->sender);
}
