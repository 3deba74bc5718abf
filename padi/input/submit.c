#include "padi/input/submit.h"

#include "padi/input/gate.h"
#include "padi/input/prompt.h"
#include "padi/input/startup.h"
#include "padi/input/typing.h"
#include "padi/link/kaval.h"
#include "proto/lib/clock.h"

enum {
	LOOK_MS = 10,
	BURST_MS = 150,   /* an Enter any sooner after text is a line break to some agents */
	UNREAD_MS = 8000, /* then Enter is queued behind the text */
	REPEAT_MS = 1000,
	BOX_MS = 3000,
	DRAWING_MS = 5000,
	DOUBT_MS = 2000,
	PROMPT_MS = 3000,
	LAUNCH_MS = 1000, /* from a shell's Enter to its command's mark */
};

/* Whether an agent is, or may be, about to show itself. */
static bool expects_agent(const struct input_snapshot *v)
{
	if (agent_watch_is_pending(v->observed->agent))
		return true;
	if (input_snapshot_runs_command(v))
		return input_snapshot_names_agent(v);
	return input_snapshot_mark(v, SCREEN_MARK_PROMPT) &&
	       v->line.entered_offset >= input_snapshot_mark(v, SCREEN_MARK_PROMPT) &&
	       v->now_ms - v->line.entered_ms < LAUNCH_MS;
}

static enum agent_box box_of(const struct input_snapshot *v)
{
	return v->agent ? agent_watch_box(v->observed->agent, v->store) : AGENT_BOX_UNKNOWN;
}

/* Another sender's prompt gets as long to show as that sender gives it. */
static bool state_is_in_doubt(const struct input_snapshot *v)
{
	bool asked = false;

	for (unsigned i = SUBMIT_ENTER; v->line.turn_owner && i < SENDER_WRITES_MAX; i++)
		asked |= v->line.typist == sender_token(v->line.turn_owner, i);
	return v->now_ms < input_snapshot_doubt_ends_ms(v->agent, &v->line,
	                                                asked ? SUBMIT_CONFIRM_MS : DOUBT_MS);
}

static int check_agent(struct sender *s, const struct submission *sub,
                       const struct input_snapshot *v, struct error *err)
{
	enum phase phase = agent_phase(v->agent);

	if (!v->agent->ready || phase == PHASE_NONE)
		return sender_stall(s, "has an agent whose state cannot be told", err);
	if (v->agent->about_to_ask)
		return sender_rest(s, LOOK_MS);
	if (phase == PHASE_WORKING && sub->own_turn)
		return sender_queue(s);
	if (phase != PHASE_WORKING && state_is_in_doubt(v))
		return sender_rest(s, LOOK_MS);
	if (phase != PHASE_AWAITING)
		return 1;
	if (input_snapshot_awaits_echo(v))
		return sender_stall(s, "is still being typed in", err);
	return FAIL(err, ERR_AWAITING,
	            "the agent in %.8s awaits an answer%s%.300s%s, so nothing was sent; answer it "
	            "first, with `kolu send --key` or `kolu attach`",
	            s->id, v->agent->question ? " (" : "",
	            v->agent->question ? v->agent->question : "", v->agent->question ? ")" : "");
}

static int await_box(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                     struct error *err)
{
	if (!sub->boxless_ms)
		sub->boxless_ms = v->now_ms;
	if (v->now_ms - sub->boxless_ms < BOX_MS)
		return sender_rest(s, LOOK_MS);
	return FAIL(
	        err, ERR_NO_INPUT_BOX,
	        "the agent in %.8s shows a menu or some other screen in place of its input box, so "
	        "nothing was sent; `kolu send %.8s --key Escape` closes most",
	        s->id, s->id);
}

/* The latest key emptied the line, whatever the box still shows. */
static bool is_being_cleared(const struct input_snapshot *v)
{
	return !v->line.script_text && v->now_ms - v->line.typed_ms < DRAWING_MS;
}

static int check_line(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                      struct error *err)
{
	enum agent_box box = box_of(v);
	bool by_person = v->line.human_characters, by_script = v->line.script_text && !by_person;

	/* Only an agent with an adapter has a box that can be missed. */
	if (box == AGENT_BOX_UNKNOWN && v->agent && v->agent->argv.count)
		return await_box(s, sub, v, err);
	sub->boxless_ms = 0;
	if (box != AGENT_BOX_DRAFT && !by_person && !by_script)
		return 1;
	if (by_script && !sub->own_turn) /* a script may build its line in pieces */
		return 1;
	/* Either those keys went to a dialog, or the agent is slow to draw them. */
	if (box == AGENT_BOX_EMPTY && v->now_ms - v->line.typed_ms >= DRAWING_MS)
		return 1;
	if (box == AGENT_BOX_EMPTY ||
	    (!by_person && (input_snapshot_awaits_echo(v) || is_being_cleared(v))))
		return sender_stall(s, "is still being typed in", err);
	return input_snapshot_refuse_draft(v, err);
}

/* What is typed before a shell's line editor reads could not be kept from its key bindings. A
 * prompt that takes long may be asking a question, though. */
static int check_shell_line(struct sender *s, const struct submission *sub,
                            const struct input_snapshot *v, struct error *err)
{
	if (!prompt_is_drawn(v) && v->now_ms - MAX(s->stalled_ms, sub->starting_ms) < PROMPT_MS)
		return sender_rest(s, LOOK_MS);
	/* After Escape it is unknown whether more text would be inserted, or where. */
	if (prompt_has_text(v))
		return v->line.human_characters || v->line.escaped
		               ? input_snapshot_refuse_draft(v, err)
		               : 1;
	if (prompt_awaits_echo(v) || !prompt_clear_replies(v, &s->interrupts))
		return sender_stall(s, "is still being typed in", err);
	return 1;
}

static int encode(const struct sender *s, struct submission *sub, const struct input_snapshot *v,
                  struct buf *out, struct error *err)
{
	value *args = s->call->args;
	AUTO(buf_free) struct buf text = { 0 };

	typing_make_prompt(args, &text);
	if (!v->agent &&
	    prompt_encode_text(v, buf_bytes(&text), value_get(args, "paste"), out, &sub->pasted))
		return 0;
	return typing_encode_prompt(args, &v->head, v->agent, out, &sub->pasted, err);
}

static int type_text(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                     struct error *err)
{
	AUTO(buf_free) struct buf data = { 0 };
	int rc;

	if (sub->own_turn)
		sender_step_aside(s);
	else
		s->place = PLACE_IN_LINE;
	if (!sender_has_keyboard(s, v))
		return 0;
	if ((rc = gate_pass(s, v, err)) < 1)
		return rc;
	if (!v->agent && expects_agent(v))
		return sender_stall(s, "has an agent that is not ready", err);
	if (!v->agent && sub->own_turn)
		return FAIL(err, ERR_NO_AGENT,
		            "terminal %.8s has no agent that kolu knows, so nothing was sent; for "
		            "a shell use `kolu exec`, and for anything else `kolu send --submit`",
		            s->id);
	if (!v->agent && startup_is_busy(v)) {
		sub->starting_ms = v->now_ms;
		return sender_rest(s, LOOK_MS);
	}
	if (!v->agent && prompt_follows_exec(v) && v->now_ms - s->stalled_ms < PROMPT_MS)
		return sender_rest(s, LOOK_MS);
	if (v->agent && (rc = check_agent(s, sub, v, err)) < 1)
		return rc;
	rc = !v->agent && prompt_is_due(v) ? check_shell_line(s, sub, v, err)
	                                   : check_line(s, sub, v, err);
	if (rc < 1)
		return rc;
	if (v->now_ms - s->stalled_ms >= SENDER_STALL_MS)
		return sender_stall(s, "has not kept still for a moment", err);
	if (encode(s, sub, v, &data, err) < 0)
		return -1;

	struct pack conditions = input_snapshot_conditions(v, v->agent);
	pack_value(&conditions, "screen", value_get(s->call->args, "ifScreen"));
	pack_bool(&conditions, "hold", true);
	pack_bool(&conditions, "ownTurn", sub->own_turn);
	sub->to_agent = v->agent;
	s->place = PLACE_HOLDING;
	return sender_write(s, buf_bytes(&data), &conditions);
}

static int press_enter(struct sender *s, const struct input_snapshot *v)
{
	AUTO(buf_free) struct buf enter = { 0 };
	struct pack conditions = input_snapshot_conditions(v, v->agent);

	typing_encode_enter(&v->head, &enter);
	return sender_write(s, buf_bytes(&enter), &conditions);
}

static int fail_unsent(const struct sender *s, const char *why, struct error *err)
{
	return FAIL(
	        err, ERR_NOT_SUBMITTED,
	        "the text was typed into %.8s but not submitted, as %s; look with `kolu snapshot`, "
	        "then send the key Enter to submit it or C-u to drop it",
	        s->id, why);
}

struct question {
	struct sender *sender;
	struct submission *submission;
};

static void on_unread(void *context, struct kaval_answer *answer)
{
	AUTO(freep) struct question *q = context;

	q->submission->asked_ms = clock_now_ms();
	if (!answer->err && !value_int(answer->result, "bytes", 0))
		q->submission->taken_ms = q->submission->asked_ms;
	sender_resume(q->sender);
}

static int await_taking(struct sender *s, struct submission *sub, const struct input_snapshot *v)
{
	if (v->now_ms - MAX(sub->asked_ms, s->sent[s->writes - 1].monotonic_ms) < LOOK_MS)
		return sender_rest(s, LOOK_MS);
	struct question *q = xcalloc(1, sizeof *q);

	*q = (struct question){ s, sub };
	s->busy = true;
	kaval_call_on(VERB_PTY_UNREAD, s->id, KAVAL_SYNC_MS, on_unread, q);
	return 0;
}

static int finish_line(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                       struct error *err)
{
	int64_t typed_ms = v->now_ms - s->sent[SUBMIT_TEXT].monotonic_ms;
	bool pending = agent_watch_is_pending(v->observed->agent);

	if (v->line.typist != s->token)
		return fail_unsent(s, "somebody else typed meanwhile", err);
	if (agent_phase(v->agent) == PHASE_AWAITING)
		return fail_unsent(s, "the agent opened a dialog meanwhile", err);
	if (sub->to_agent && !v->agent && !pending)
		return fail_unsent(s, "the agent has left", err);
	if (typed_ms >= SENDER_STALL_MS)
		return fail_unsent(s, "no safe moment for Enter came in 30 s", err);
	if (typed_ms < UNREAD_MS && box_of(v) == AGENT_BOX_EMPTY)
		return sender_rest(s, LOOK_MS);
	if (!sub->taken_ms && typed_ms < UNREAD_MS)
		return await_taking(s, sub, v);
	if (v->now_ms - sub->taken_ms < BURST_MS)
		return sender_rest(s, sub->taken_ms + BURST_MS - v->now_ms);
	if (v->agent ? agent_phase(v->agent) == PHASE_NONE || v->agent->about_to_ask : pending)
		return sender_rest(s, LOOK_MS);
	return press_enter(s, v);
}

/* An agent that was slow to read, or showed a completion menu, keeps the text in its box. An Enter
 * that it has yet to read will still submit, so it is neither repeated nor called lost. */
static int see_it_taken(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                        struct error *err)
{
	const struct store_receipt *first = &s->sent[SUBMIT_ENTER], *last = &s->sent[s->writes - 1];
	enum phase phase = agent_phase(v->agent);

	if (!v->agent && agent_watch_is_pending(v->observed->agent))
		return sender_rest(s, LOOK_MS);
	if (!v->agent || v->line.typist != last->token || phase == PHASE_AWAITING ||
	    v->agent->about_to_ask ||
	    input_snapshot_shows_turn(v->agent, first->output_offset, first->monotonic_ms))
		return 1;
	enum agent_box box = box_of(v);
	int64_t since_ms = v->now_ms - last->monotonic_ms;

	if (box != AGENT_BOX_DRAFT && (phase == PHASE_WORKING || since_ms >= REPEAT_MS))
		return 1;
	bool is_unread = sub->taken_ms <= last->monotonic_ms;
	bool is_late = v->now_ms - first->monotonic_ms >= SUBMIT_CONFIRM_MS;

	if (is_late && (is_unread || v->now_ms - sub->taken_ms < REPEAT_MS))
		return FAIL(err, ERR_UNCONFIRMED,
		            "the agent in %.8s has the text and Enter, but is not reading its "
		            "keyboard, so it may yet take the prompt",
		            s->id);
	if (is_late)
		return fail_unsent(s, "the agent does not take Enter", err);
	if (is_unread)
		return await_taking(s, sub, v);
	if (phase == PHASE_NONE || s->writes == SENDER_WRITES_MAX ||
	    v->now_ms - sub->taken_ms < (int64_t)REPEAT_MS * (s->writes - SUBMIT_ENTER))
		return sender_rest(s, LOOK_MS);
	return press_enter(s, v);
}

int submit_advance(struct sender *s, struct submission *sub, const struct input_snapshot *v,
                   struct error *err)
{
	if (sub->over)
		return 1;
	if (s->writes == SUBMIT_TEXT)
		return type_text(s, sub, v, err);
	if (s->place != PLACE_HOLDING) { /* an earlier try typed the text */
		s->place = PLACE_HOLDING;
		sub->to_agent = sub->own_turn || input_snapshot_names_agent(v);
	}
	int rc = s->writes == SUBMIT_ENTER ? finish_line(s, sub, v, err)
	                                   : see_it_taken(s, sub, v, err);

	sub->over = rc == 1;
	if (sub->over)
		sender_step_aside(s);
	return rc;
}
