/* agent_ask: submit a prompt between turns, and answer from the record of the turn that claims it.
 * With `queue`, only add the prompt to the terminal's queue. */
#include "padi/input/submit.h"
#include "padi/input/typing_encoder.h"
#include "padi/sensors/agents/dialog.h"
#include "padi/terminal/output_tail.h"
#include "padi/turns/attention.h"
#include "padi/turns/prompt_queue.h"
#include "padi/turns/turn_reader.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/turn_wait.h"
#include "proto/lib/clock.h"

enum {
	POLL_MS = 10,
	COMPLETION_MS = 5000, /* how long the answer waits for the turn's diff */
};

struct ask_request {
	struct sender sender;
	struct submission submission;
	int64_t number;            /* of its turn; 0 until that is known */
	int64_t ended_ms;          /* when that was seen to have ended; else 0 */
	struct turn_reader reader; /* for a turn that has left memory */
	struct turn turn;
};

static struct pack begin_answer(const struct sender *s, const char *result)
{
	const struct ask_request *a = (const struct ask_request *)s;
	struct pack out = { 0 };

	pack_str(&out, "id", s->id);
	pack_str(&out, "result", result);
	pack_bool(&out, "submitted", s->writes > SUBMIT_ENTER || a->number);
	pack_int(&out, "elapsedMs", clock_now_ms() - s->began_ms);
	if (a->number)
		pack_int(&out, "turn", a->number);
	return out;
}

/* why may be NULL. */
static int answer_result(struct sender *s, const char *result, const char *why)
{
	struct pack out = begin_answer(s, result);

	if (why)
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
	dialog_describe(snap->agent->dialog, &out);
	return sender_answer(s, &out);
}

static const char *result_for(enum turn_outcome outcome)
{
	return outcome == OUTCOME_DONE ? "answered"
	       : outcome == OUTCOME_CRASHED || outcome == OUTCOME_CUT_OFF
	               ? "gone"
	               : turn_outcome_name(outcome);
}

/* snap is given if the screen may stand in for a reply that no transcript has. */
static int answer_turn(struct sender *s, const struct turn *turn, const struct input_snapshot *snap)
{
	struct pack out = begin_answer(s, result_for(turn->outcome));
	struct tracker *k = tracker_find(s->id);

	if (turn->changes.top) {
		pack_map(&out, "changes");
		turn_changes_describe(&turn->changes, &out);
		pack_end(&out);
	}
	if (turn->outcome != OUTCOME_DONE) {
		if (turn->error)
			pack_str(&out, "reason", turn->error);
		return sender_answer(s, &out);
	}
	if (snap)
		pack_screen(snap, "reply", &out);
	else
		pack_str(&out, "reply", turn_last_message(turn));
	pack_str(&out, "source", snap || turn->is_output ? "screen" : "transcript");
	/* Whoever gets the reply has seen the finish. */
	if (k && s->call->client && k->state.last.number == turn->number &&
	    k->state.unseen.reason == ATTENTION_FINISHED)
		attention_clear(k);
	return sender_answer(s, &out);
}

static int read_turn(void *context, struct error *err)
{
	struct ask_request *a = context;

	return turn_reader_get(&a->reader, a->number, &a->turn, err);
}

static void on_turn_read(void *context, const struct error *err)
{
	struct ask_request *a = context;

	if (err || a->turn.is_redacted)
		answer_result(&a->sender, "unconfirmed",
		              err ? err->message : "its reply was not saved");
	else
		answer_turn(&a->sender, &a->turn, NULL);
}

/* snap is NULL once the terminal has ended. */
static int follow_turn(struct ask_request *a, const struct tracker *k,
                       const struct input_snapshot *snap)
{
	const struct recent_turn *turn = turn_state_find_turn(&k->state, a->number);
	struct sender *s = &a->sender;
	int64_t now_ms = clock_now_ms();

	if (!turn) {
		a->reader = turn_reader_new(k);
		s->awaits_callback = true;
		log_source_run(read_turn, on_turn_read, a);
		return 0;
	}
	if (turn->stage == STAGE_RUNNING) {
		if (snap && agent_phase(snap->agent) == PHASE_AWAITING)
			return answer_blocked(s, snap);
		if (k->follow.is_suspended)
			return answer_result(s, "gone",
			                     "it was suspended; `fg` in its shell resumes it");
		return now_ms < s->deadline_ms ? sender_wait(s) : answer_result(s, "timeout", NULL);
	}
	if (!a->ended_ms)
		a->ended_ms = now_ms;
	if (turn->stage < STAGE_COMPLETE &&
	    (turn->turn.is_output || now_ms - a->ended_ms < COMPLETION_MS)) {
		timer_start(&s->timer, POLL_MS);
		return 0;
	}
	/* A command of the agent's own, such as /compact, has no reply. */
	bool lacks_reply = turn->is_inferred && turn->turn.outcome == OUTCOME_DONE &&
	                   !turn_is_command(&turn->turn);

	if (lacks_reply && (!snap || TAILQ_NEXT(turn, entry)))
		return answer_result(s, "unconfirmed",
		                     "its turn is over, but no transcript has the reply");
	return answer_turn(s, &turn->turn, lacks_reply ? snap : NULL);
}

static int await_turn(struct sender *s, const struct tracker *k, const struct input_snapshot *snap)
{
	int64_t given_up_ms = s->sent[s->writes - 1].monotonic_ms + SUBMIT_CONFIRM_MS;
	enum phase phase = agent_phase(snap->agent);

	if (phase == PHASE_AWAITING)
		return answer_blocked(s, snap);
	if (snap->now_ms >= s->deadline_ms)
		return answer_result(s, "timeout", NULL);
	if (agent_watch_is_pending(snap->observed->agent) || turns_is_catching_up(k))
		return sender_retry_in(s, POLL_MS);
	if (!snap->agent || !k)
		return answer_result(s, "gone", NULL);
	if (phase == PHASE_WORKING || k->follow.pending.began_ms)
		return sender_wait(s);
	if (snap->now_ms >= given_up_ms)
		return answer_result(s, "unconfirmed",
		                     "the agent showed no new turn within 15 s of Enter");
	return sender_retry_in(s, given_up_ms - snap->now_ms);
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct ask_request *a = (struct ask_request *)s;
	const struct tracker *k = turns_update(snap->terminal);

	if (k && !a->number)
		a->number = turn_state_find_receipt(&k->state, s->token);
	if (k && a->number) {
		sender_let_others_pass(s);
		return follow_turn(a, k, snap);
	}
	if (!s->writes && snap->now_ms >= s->deadline_ms)
		return answer_result(s, "timeout", NULL);
	if (!s->writes &&
	    (!sender_is_next(s) || (k && prompt_queue_is_flowing(k, epoch_ms_of(s->began_ms))))) {
		sender_let_others_pass(s);
		return sender_wait(s);
	}
	int rc = submit_advance(s, &a->submission, snap, err);

	if (rc < 0 && err->kind == ERR_AWAITING)
		return answer_blocked(s, snap);
	return rc == 1 ? await_turn(s, k, snap) : rc;
}

static int ended(struct sender *s, const struct terminal *t, struct error *err UNUSED)
{
	struct ask_request *a = (struct ask_request *)s;
	const struct tracker *k = t ? turns_update(terminal_find(s->id)) : NULL;

	if (turns_is_catching_up(k) && s->writes) {
		timer_start(&s->timer, POLL_MS);
		return 0;
	}
	a->number = k ? turn_state_find_receipt(&k->state, s->token) : a->number;
	const struct recent_turn *turn = k ? turn_state_find_turn(&k->state, a->number) : NULL;

	/* An agent that is the terminal's program may exit as soon as it has replied. */
	if (turn && turn->turn.outcome == OUTCOME_DONE)
		return follow_turn(a, k, NULL);
	return answer_result(s, "gone", turn ? turn->turn.error : NULL);
}

static void release(struct sender *s)
{
	struct ask_request *a = (struct ask_request *)s;

	turn_reader_free(&a->reader);
	turn_free(&a->turn);
}

struct queue_request {
	struct call *call;
	char id[ID_SIZE];
	int64_t began_ms;
};

static void on_queued(void *context, int64_t ticket, const struct error *err)
{
	AUTO(freep) struct queue_request *q = context;
	AUTO(pack_free) struct pack out = { 0 };
	const struct tracker *k = tracker_find(q->id);

	pack_str(&out, "id", q->id);
	pack_str(&out, "result", "queued");
	pack_int(&out, "ticket", ticket);
	pack_bool(&out, "submitted", false);
	pack_int(&out, "elapsedMs", clock_now_ms() - q->began_ms);
	if (k && prompt_queue_obstacle(k))
		pack_str(&out, "waitsFor", prompt_queue_obstacle(k));
	call_finish(q->call, err, &out);
}

static void queue_prompt(struct call *call, struct terminal *t)
{
	int64_t token = value_int(call->args, "token", id_new_token());
	bool is_repeated = tracker_of(t) && turn_state_find_receipt(&tracker_of(t)->state, token);
	struct error err;

	if (!is_repeated && !call_input_terminal(call))
		return;
	if (!is_repeated &&
	    (prompt_queue_check_text(call->args, &err) < 0 || turns_check_agent(t, &err) < 0)) {
		call_error(call, &err);
		return;
	}
	struct queue_request *q = xcalloc(1, sizeof *q);

	*q = (struct queue_request){ .call = call, .began_ms = clock_now_ms() };
	id_copy(q->id, terminal_id(t));
	prompt_queue_add(t, call->args, token, on_queued, q);
}

void verb_ask(struct call *call)
{
	static const struct sender_kind ASKING = { sizeof(struct ask_request),
		                                   .observes = true,
		                                   .is_serialized = true,
		                                   .step = step,
		                                   .ended = ended,
		                                   .release = release };
	struct error err;

	if (typing_check_prompt(call->args, &err) < 0) {
		call_error(call, &err);
		return;
	}
	if (value_bool(call->args, "queue")) {
		turn_wait_for_agent(call, queue_prompt);
		return;
	}
	struct ask_request *a = sender_new(call, &ASKING);
	if (!a)
		return;
	a->submission.own_turn = true;
	sender_resume(&a->sender);
}
