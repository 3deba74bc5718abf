#include "padi/input/submit.h"

#include "padi/base/job_queue.h"
#include "padi/connections/kaval.h"
#include "padi/input/first_input_gate.h"
#include "padi/input/shell_prompt.h"
#include "padi/input/shell_startup_wait.h"
#include "padi/input/typing_encoder.h"
#include "padi/sensors/tty_wait.h"
#include "proto/lib/clock.h"

enum {
	POLL_MS = 10,
	BURST_MS = 150, /* an Enter any sooner after text is a line break to some agents */
	/* If the text is still unread by then, Enter is queued behind it. Not for an agent, which
	 * may be killed for hanging: its shell would then read both. */
	UNREAD_MS = 8000,
	REPEAT_MS = 1000,
	READER_POLL_MS = 100,
	BOX_MS = 3000,
	DRAWING_MS = 5000,
	REACTION_MS = 2000,
	PROMPT_MS = 3000,
	LAUNCH_MS = 1000, /* from a shell's Enter to its command's mark */
};

static struct submit_guard guard;
static struct job_queue probes = { .limit = 4 };

void submit_set_guard(const struct submit_guard *wanted)
{
	guard = *wanted;
}

bool submit_expects_agent(const struct input_snapshot *snap)
{
	if (agent_watch_is_pending(snap->observed->agent))
		return true;
	if (input_snapshot_runs_command(snap))
		return input_snapshot_names_agent(snap);
	return snap->mark.prompt && snap->line.entered_offset >= snap->mark.prompt &&
	       snap->now_ms - snap->line.entered_ms < LAUNCH_MS;
}

static enum agent_box box_of(const struct input_snapshot *snap)
{
	return snap->agent ? agent_watch_box(snap->observed->agent, snap->store)
	                   : AGENT_BOX_UNKNOWN;
}

/* Whether the agent may not have reacted to the latest Enter yet. If an `ask` pressed that Enter,
 * the agent gets SUBMIT_CONFIRM_MS. */
static bool state_may_be_stale(const struct input_snapshot *snap)
{
	bool asked = false;

	for (unsigned i = SUBMIT_ENTER; snap->line.turn_owner && i < SENDER_WRITES_MAX; i++)
		asked |= snap->line.typist == sender_token(snap->line.turn_owner, i);
	return snap->now_ms < agent_state_stale_until_ms(snap->agent, &snap->line,
	                                                 asked ? SUBMIT_CONFIRM_MS : REACTION_MS);
}

static int check_agent(struct sender *s, const struct submission *sub,
                       const struct input_snapshot *snap, struct error *err)
{
	enum phase phase = agent_phase(snap->agent);

	if (!snap->agent->ready || phase == PHASE_NONE)
		return sender_retry_or_fail(s, "has an agent whose state cannot be told", err);
	if (snap->agent->about_to_ask)
		return sender_retry_in(s, POLL_MS);
	if (phase == PHASE_WORKING && sub->own_turn)
		return sender_wait(s);
	if (phase != PHASE_WORKING && state_may_be_stale(snap))
		return sender_retry_in(s, POLL_MS);
	if (phase != PHASE_AWAITING)
		return 1;
	if (input_snapshot_awaits_echo(snap))
		return sender_retry_or_fail(s, "is still being typed in", err);
	return FAIL(err, ERR_AWAITING,
	            "the agent in %.8s awaits an answer%s%.300s%s, so nothing was sent; answer it "
	            "first, with `kolu answer` or `kolu attach`",
	            s->id, snap->agent->question ? " (" : "",
	            snap->agent->question ? snap->agent->question : "",
	            snap->agent->question ? ")" : "");
}

static int await_box(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                     struct error *err)
{
	if (!sub->no_box_ms)
		sub->no_box_ms = snap->now_ms;
	if (snap->now_ms - sub->no_box_ms < BOX_MS)
		return sender_retry_in(s, POLL_MS);
	return FAIL(
	        err, ERR_NO_INPUT_BOX,
	        "the agent in %.8s shows a menu or some other screen in place of its input box, so "
	        "nothing was sent; `kolu send %.8s --key Escape` closes most",
	        s->id, s->id);
}

/* Whether the latest key has emptied the line, although the box still shows text. */
static bool is_being_cleared(const struct input_snapshot *snap)
{
	return !snap->line.script_text && snap->now_ms - snap->line.typed_ms < DRAWING_MS;
}

static int check_line(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                      struct error *err)
{
	enum agent_box box = box_of(snap);
	bool by_person = snap->line.human_characters,
	     by_script = snap->line.script_text && !by_person;

	/* kolu knows the input box only of an agent whose definition has rules for that. */
	if (box == AGENT_BOX_UNKNOWN && agent_has_known_box(snap->agent))
		return await_box(s, sub, snap, err);
	sub->no_box_ms = 0;
	/* In a frame that is half drawn, an earlier prompt can look like the input box. */
	bool is_untyped = box == AGENT_BOX_DRAFT && !by_person && !by_script;

	sub->untyped_ms = !is_untyped ? 0 : sub->untyped_ms ? sub->untyped_ms : snap->now_ms;
	if (is_untyped && snap->now_ms - sub->untyped_ms < REACTION_MS)
		return sender_retry_in(s, POLL_MS);
	if (box != AGENT_BOX_DRAFT && !by_person && !by_script)
		return 1;
	if (by_script && !sub->own_turn) /* a script may build its line in pieces */
		return 1;
	/* Either those keys went to a dialog, or the agent is slow to draw them. */
	if (box == AGENT_BOX_EMPTY && snap->now_ms - snap->line.typed_ms >= DRAWING_MS)
		return 1;
	if (box == AGENT_BOX_EMPTY ||
	    (!by_person && (input_snapshot_awaits_echo(snap) || is_being_cleared(snap))))
		return sender_retry_or_fail(s, "is still being typed in", err);
	return input_snapshot_refuse_draft(snap, err);
}

/* Wait for the shell's line editor, or the text would pass through its key bindings. The wait is
 * short, as a slow prompt may be asking a question. */
static int check_shell_line(struct sender *s, const struct submission *sub,
                            const struct input_snapshot *snap, struct error *err)
{
	if (!shell_prompt_is_drawn(snap) &&
	    snap->now_ms - MAX(s->trying_since_ms, sub->starting_ms) < PROMPT_MS)
		return sender_retry_in(s, POLL_MS);
	/* After Escape it is unknown whether more text would be inserted, or where. */
	if (shell_prompt_has_text(snap))
		return snap->line.human_characters || snap->line.escaped
		               ? input_snapshot_refuse_draft(snap, err)
		               : 1;
	if (shell_prompt_awaits_echo(snap) || !shell_prompt_clear_replies(snap, &s->interrupts))
		return sender_retry_or_fail(s, "is still being typed in", err);
	return 1;
}

static int probe_reader(void *context, struct error *err UNUSED)
{
	struct submission *sub = context;

	sub->line.is_ignored = tty_wait_ignores_lines(sub->line.root);
	return 0;
}

static void on_reader_probed(void *context, const struct error *err UNUSED)
{
	struct submission *sub = context;

	sub->line.checked_ms = clock_now_ms();
	sender_resume(sub->sender);
}

/* A program that reads whole lines gets nothing before Enter, so it cannot be seen to have read the
 * text. If it ends without reading the line, its shell runs it. So it must be waiting for one. */
static int check_reader(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                        struct error *err)
{
	if (!snap->agent || agent_has_known_box(snap->agent) ||
	    snap->record->launch != LAUNCH_SHELL)
		return 1;
	if (snap->now_ms - sub->line.checked_ms >= READER_POLL_MS) {
		sub->line.root = snap->record->life.active.process;
		sub->sender = s;
		s->awaits_callback = true;
		job_queue_run(&probes, probe_reader, on_reader_probed, sub);
		return 0;
	}
	return sub->line.is_ignored
	               ? sender_retry_or_fail(s, "has a program that is not reading its input", err)
	               : 1;
}

static int encode(const struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                  struct buf *out, struct error *err)
{
	value *args = s->args;
	AUTO(buf_free) struct buf text = { 0 };

	typing_make_prompt(args, &text);
	if (!snap->agent && shell_prompt_encode_text(snap, buf_bytes(&text),
	                                             value_get(args, "paste"), out, &sub->pasted))
		return 0;
	return typing_encode_prompt(args, &snap->head, snap->agent, out, &sub->pasted, err);
}

static int type_text(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                     struct error *err)
{
	AUTO(buf_free) struct buf data = { 0 };
	int rc;

	if (sub->own_turn)
		sender_let_others_pass(s);
	else
		s->order = ORDER_QUEUED;
	if (!sender_may_write(s, snap))
		return 0;
	if ((rc = first_input_gate_check(s, snap, err)) < 1)
		return rc;
	if (!snap->agent && submit_expects_agent(snap))
		return sender_retry_or_fail(s, "has an agent that is not ready", err);
	if ((rc = guard.may_type(snap->terminal, sub->own_turn, err)) < 1)
		return rc < 0 ? rc : sender_retry_in(s, POLL_MS);
	if (!snap->agent && startup_is_busy(snap)) {
		sub->starting_ms = snap->now_ms;
		return sender_retry_in(s, POLL_MS);
	}
	if (!snap->agent && shell_prompt_follows_exec(snap) &&
	    snap->now_ms - s->trying_since_ms < PROMPT_MS)
		return sender_retry_in(s, POLL_MS);
	if (snap->agent && (rc = check_agent(s, sub, snap, err)) < 1)
		return rc;
	rc = !snap->agent && shell_prompt_is_due(snap) ? check_shell_line(s, sub, snap, err)
	                                               : check_line(s, sub, snap, err);
	if (rc < 1 || (rc = check_reader(s, sub, snap, err)) < 1)
		return rc;
	if (snap->now_ms - s->trying_since_ms >= SENDER_RETRY_MS)
		return sender_retry_or_fail(s, "has not kept still for a moment", err);
	if (encode(s, sub, snap, &data, err) < 0)
		return -1;

	struct pack conditions = input_snapshot_conditions(snap, snap->agent);
	pack_value(&conditions, "screen", value_get(s->args, "ifScreen"));
	pack_bool(&conditions, "hold", true);
	pack_bool(&conditions, "ownTurn", sub->own_turn);
	sub->to_agent = snap->agent;
	s->order = ORDER_EXCLUSIVE;
	return sender_write(s, buf_bytes(&data), &conditions);
}

static int press_enter(struct sender *s, const struct input_snapshot *snap)
{
	AUTO(buf_free) struct buf enter = { 0 };
	struct pack conditions = input_snapshot_conditions(snap, snap->agent);

	typing_encode_key("Enter", &snap->head, &enter);
	return sender_write(s, buf_bytes(&enter), &conditions);
}

static int fail_unsubmitted(const struct sender *s, const char *why, struct error *err)
{
	return FAIL(
	        err, ERR_NOT_SUBMITTED,
	        "the text was typed into %.8s but not submitted, as %s; look with `kolu snapshot`, "
	        "then send the key Enter to submit it or C-u to drop it",
	        s->id, why);
}

static void on_unread(void *context, struct kaval_answer *answer)
{
	struct submission *sub = context;

	sub->asked_ms = clock_now_ms();
	if (!answer->err && !value_int(answer->result, "bytes", 0))
		sub->all_read_ms = sub->asked_ms;
	sender_resume(sub->sender);
}

static int ask_if_read(struct sender *s, struct submission *sub, const struct input_snapshot *snap)
{
	if (snap->now_ms - MAX(sub->asked_ms, s->sent[s->writes - 1].monotonic_ms) < POLL_MS)
		return sender_retry_in(s, POLL_MS);
	sub->sender = s;
	s->awaits_callback = true;
	kaval_call_on(VERB_PTY_UNREAD, s->id, KAVAL_SYNC_MS, on_unread, sub);
	return 0;
}

static bool may_enter(const struct sender *s, const struct input_snapshot *snap)
{
	AUTO(buf_free) struct buf text = { 0 };

	typing_make_prompt(s->args, &text);
	return guard.may_enter(snap->terminal, s->token, buf_bytes(&text));
}

static int finish_line(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                       struct error *err)
{
	int64_t typed_ms = snap->now_ms - s->sent[SUBMIT_TEXT].monotonic_ms;
	bool pending = agent_watch_is_pending(snap->observed->agent);

	if (agent_phase(snap->agent) == PHASE_AWAITING)
		return fail_unsubmitted(s, "the agent opened a dialog meanwhile", err);
	if (sub->to_agent && !snap->agent && !pending) {
		int rc = guard.may_type(snap->terminal, false, err);

		return rc < 0 ? rc
		       : rc   ? fail_unsubmitted(s, "the agent has left", err)
		              : sender_retry_in(s, POLL_MS);
	}
	if (snap->line.typist != s->token)
		return fail_unsubmitted(s, "somebody else typed meanwhile", err);
	/* A sender that goes on after a restart gets its own time. */
	if (snap->now_ms - MAX(s->sent[SUBMIT_TEXT].monotonic_ms, s->began_ms) >= SENDER_RETRY_MS)
		return fail_unsubmitted(s, "no safe moment for Enter came in 30 s", err);
	bool is_prepared = !snap->agent || may_enter(s, snap);

	if (typed_ms < UNREAD_MS && box_of(snap) == AGENT_BOX_EMPTY)
		return sender_retry_in(s, POLL_MS);
	if (!sub->all_read_ms && (typed_ms < UNREAD_MS || sub->to_agent))
		return ask_if_read(s, sub, snap);
	if (snap->now_ms - sub->all_read_ms < BURST_MS)
		return sender_retry_in(s, sub->all_read_ms + BURST_MS - snap->now_ms);
	if (snap->agent ? agent_phase(snap->agent) == PHASE_NONE || snap->agent->about_to_ask ||
	                          !is_prepared
	                : pending)
		return sender_retry_in(s, POLL_MS);
	return press_enter(s, snap);
}

/* An agent that was slow to read, or showed a completion menu, keeps the text in its box. An Enter
 * that it has yet to read will still submit, so it is neither repeated nor called lost. */
static int confirm_submitted(struct sender *s, struct submission *sub,
                             const struct input_snapshot *snap, struct error *err)
{
	const struct store_receipt *first = &s->sent[SUBMIT_ENTER], *last = &s->sent[s->writes - 1];
	enum phase phase = agent_phase(snap->agent);

	if (!snap->agent && agent_watch_is_pending(snap->observed->agent))
		return sender_retry_in(s, POLL_MS);
	if (!snap->agent || snap->line.typist != last->token || phase == PHASE_AWAITING ||
	    snap->agent->about_to_ask ||
	    agent_shows_turn_since(snap->agent, first->output_offset, first->monotonic_ms))
		return 1;
	enum agent_box box = box_of(snap);
	int64_t since_ms = snap->now_ms - last->monotonic_ms;

	if (box != AGENT_BOX_DRAFT && (phase == PHASE_WORKING || since_ms >= REPEAT_MS))
		return 1;
	bool is_unread = sub->all_read_ms <= last->monotonic_ms;
	bool is_late = snap->now_ms - first->monotonic_ms >= SUBMIT_CONFIRM_MS;

	if (is_late && (is_unread || snap->now_ms - sub->all_read_ms < REPEAT_MS))
		return FAIL(err, ERR_UNCONFIRMED,
		            "the agent in %.8s has the text and Enter, but is not reading its "
		            "keyboard, so it may yet take the prompt",
		            s->id);
	if (is_late)
		return fail_unsubmitted(s, "the agent does not take Enter", err);
	if (is_unread)
		return ask_if_read(s, sub, snap);
	if (phase == PHASE_NONE || s->writes == SENDER_WRITES_MAX ||
	    snap->now_ms - sub->all_read_ms < (int64_t)REPEAT_MS * (s->writes - SUBMIT_ENTER))
		return sender_retry_in(s, POLL_MS);
	return press_enter(s, snap);
}

int submit_advance(struct sender *s, struct submission *sub, const struct input_snapshot *snap,
                   struct error *err)
{
	if (sub->is_done)
		return 1;
	if (s->writes == SUBMIT_TEXT)
		return type_text(s, sub, snap, err);
	if (s->order != ORDER_EXCLUSIVE) { /* an earlier try typed the text */
		s->order = ORDER_EXCLUSIVE;
		sub->to_agent = sub->own_turn || input_snapshot_names_agent(snap);
	}
	int rc = s->writes == SUBMIT_ENTER ? finish_line(s, sub, snap, err)
	                                   : confirm_submitted(s, sub, snap, err);

	sub->is_done = rc == 1;
	if (sub->is_done)
		sender_let_others_pass(s);
	return rc;
}
