/* agent_answer: choose in the dialog that an agent is blocked on.
 *
 * Each key is written only if there has been no output, and no person's key, since the dialog was
 * read. The choice is selected with the arrows, and Enter follows once the screen shows it
 * selected: in some dialogs a digit only selects. No key is repeated: an agent that is slow to take
 * the first would take the second for an answer to its next dialog. */
#include "padi/base/definitions.h"
#include "padi/input/sender.h"
#include "padi/input/typing_encoder.h"
#include "padi/sensors/agents/dialog_choices.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/teammate_dialog.h"
#include "proto/lib/clock.h"

enum {
	POLL_MS = 10,
	OPENING_MS = 400,    /* agents ignore keys for a moment after a dialog opens */
	KEY_GAP_MS = 200,    /* between a key or a paste and the next */
	REACTION_MS = 10000, /* for the screen to show what a key has done */
	MOVING_MS = 2000,    /* for the rest of some arrows, once the first has shown */
	TOGGLE_MS = 1500,    /* a dialog that has changed but is still open by then stays open */
};

struct answer_request {
	struct sender sender;
	struct dialog dialog;         /* as it was first seen; its id is empty until then */
	char open_id[DIALOG_ID_SIZE]; /* its id once it wants text or a confirmation */
	int choice; /* an index in it; -1 to dismiss it, or to type a line to a program */
	/* The next write. A write moves it on only once it has been made. */
	enum answer_stage { CHOOSING, PASTING, ENTERING, CLOSING } stage, next_stage;
	unsigned writes;
	int selected; /* when the arrows were last written */
	/* If the answer is for a teammate, and so goes to its leader; else both are empty. */
	char teammate[ID_SIZE], teammate_dialog[DIALOG_ID_SIZE];
};

static int64_t reaction_ms(void)
{
	return clock_env_ms("KOLU_TEST_DIALOG_REACTION_MS", REACTION_MS);
}

static char *describe_choices(const struct dialog *d)
{
	struct buf out = { 0 };

	for (int i = 0; i < d->count; i++)
		buf_printf(&out, "%s%d (%.60s)", i ? ", " : "its choices are ",
		           d->choices[i].number, d->choices[i].label);
	if (!d->count)
		buf_puts(&out, "kolu can read no choices in it; look with `kolu snapshot`, and use "
		               "`kolu send`");
	return buf_str(&out);
}

static int choose(struct answer_request *r, const struct agent *a, struct error *err)
{
	AUTO(freep) char *choice = value_strdup(r->sender.args, "choice");
	AUTO(freep) char *choices = describe_choices(&r->dialog);
	const struct dialog *d = &r->dialog;
	bool is_known = definitions_find(a->kind);

	r->choice = !choice                ? dialog_find_text(d)
	            : streq(choice, "yes") ? dialog_find_yes(d)
	            : streq(choice, "no")  ? dialog_find_no(d)
	                                   : dialog_find_number(d, strtoll(choice, NULL, 10));
	if (r->choice >= 0 || (is_known ? streq_ptr(choice, "no") : !choice))
		return 0;
	if (!is_known)
		return FAIL(err, ERR_NO_SUCH_CHOICE,
		            "%s reports no choices, so nothing was typed; give the line to type as "
		            "text",
		            a->kind);
	return FAIL(err, ERR_NO_SUCH_CHOICE, "the dialog %s%s, so nothing was typed; %s",
	            !choice                ? "takes no text"
	            : streq(choice, "yes") ? "has no choice that means yes, this once"
	                                   : "has no choice ",
	            !choice || streq(choice, "yes") ? "" : choice, choices);
}

static int write_next(struct answer_request *r, const struct input_snapshot *snap,
                      struct bytes keys, enum answer_stage then)
{
	struct pack conditions = input_snapshot_conditions(snap, true);

	r->next_stage = then;
	r->sender.order = ORDER_EXCLUSIVE;
	return sender_write(&r->sender, keys, &conditions);
}

static int press(struct answer_request *r, const struct input_snapshot *snap, const char *key,
                 int times, enum answer_stage then)
{
	AUTO(buf_free) struct buf keys = { 0 };

	while (times--)
		typing_encode_key(key, &snap->head, &keys);
	return write_next(r, snap, buf_bytes(&keys), then);
}

static int fail_partway(const struct sender *s, const char *why, struct error *err)
{
	return FAIL(err, ERR_UNCONFIRMED,
	            "%s, after some keys were sent; look with `kolu snapshot %.8s`", why, s->id);
}

static int press_choice(struct answer_request *r, const struct input_snapshot *snap,
                        struct error *err)
{
	const struct dialog *d = snap->agent->dialog;
	const struct definition *definition = definitions_find(snap->agent->kind);
	struct sender *s = &r->sender;
	bool has_text = value_get(s->args, "text");

	if (r->choice < 0)
		return press(r, snap, definition->keys.dismiss, 1, CLOSING);
	if (r->dialog.choices[r->choice].key)
		return press(r, snap, r->dialog.choices[r->choice].key, 1, CLOSING);
	int number = r->dialog.choices[r->choice].number, index = dialog_find_number(d, number);
	int distance = index - d->selected;
	const char *text_key = has_text ? definition->keys.text : NULL;
	char letter = r->dialog.choices[r->choice].letter;
	uint8_t digit = (uint8_t)(letter ? letter : '0' + number);
	/* A digit opens the choice for text. While that choice is selected, it would be text
	 * itself. */
	bool takes_digit = d->layout == DIALOG_NUMBERED && number <= 9 && !s->writes &&
	                   (has_text ? !text_key && distance : d->selected < 0);

	if (takes_digit)
		return write_next(r, snap, (struct bytes){ &digit, 1 },
		                  has_text ? PASTING : CLOSING);
	if (d->selected < 0 || index < 0)
		return FAIL(err, ERR_NO_SUCH_CHOICE,
		            "it cannot be told which choice is selected; use `kolu send --key`");
	if (!distance && has_text && !text_key) {
		r->stage = PASTING;
		return sender_retry_in(s, 0);
	}
	if (!distance)
		return press(r, snap, text_key ? text_key : "Enter", 1,
		             has_text ? PASTING : CLOSING);
	if (s->writes && snap->now_ms - s->sent[s->writes - 1].monotonic_ms <
	                         (d->selected == r->selected ? reaction_ms() : MOVING_MS))
		return sender_retry_in(s, POLL_MS);
	if (s->writes + (has_text ? 3 : 1) >= SENDER_WRITES_MAX)
		return fail_partway(s, "the selection does not follow the arrow keys", err);
	r->selected = d->selected;
	return press(r, snap,
	             d->layout == DIALOG_ROW ? distance > 0 ? "Right" : "Left"
	             : distance > 0          ? "Down"
	                                     : "Up",
	             abs(distance), CHOOSING);
}

static int paste_text(struct answer_request *r, const struct input_snapshot *snap,
                      struct error *err)
{
	AUTO(buf_free) struct buf text = { 0 };
	const struct definition *definition = definitions_find(snap->agent->kind);
	struct screen_head head = snap->head;
	const struct dialog *d = snap->agent->dialog;
	struct sender *s = &r->sender;
	bool pasted;

	/* A dialog that ignores digits would submit another choice at the Enter. It gets arrows. */
	if (r->choice >= 0 && s->writes && d->selected >= 0 && d->selected != r->choice &&
	    d->count == r->dialog.count) {
		if (snap->now_ms - s->sent[s->writes - 1].monotonic_ms >= reaction_ms())
			r->stage = CHOOSING;
		return sender_retry_in(s, POLL_MS);
	}
	if (definition && definition->dialog_ignores_paste)
		head.modes &= ~(uint32_t)SCREEN_BRACKETED_PASTE;
	if (typing_encode_prompt(r->sender.args, &head, true, &text, &pasted, err) < 0)
		return -1;
	return write_next(r, snap, buf_bytes(&text), ENTERING);
}

static int reply(struct answer_request *r, bool is_closed)
{
	struct pack out = { 0 };

	pack_str(&out, "id", r->sender.id);
	pack_str(&out, "dialog", r->dialog.id);
	pack_str(&out, "question", r->dialog.question);
	pack_str(&out, "choice", r->choice < 0 ? NULL : r->dialog.choices[r->choice].label);
	pack_bool(&out, "closed", is_closed);
	return sender_answer(&r->sender, &out);
}

/* A choice of several, or one that asks for text, leaves the dialog open. */
static int await_closing(struct answer_request *r, const struct input_snapshot *snap, bool is_open,
                         struct error *err)
{
	struct sender *s = &r->sender;
	const struct store_receipt *last = &s->sent[s->writes - 1];
	int64_t since_ms = snap->now_ms - last->monotonic_ms;
	bool has_reacted = is_open && r->choice >= 0 && !snap->agent->dialog->is_confirmation &&
	                   (r->choice == dialog_find_text(&r->dialog) ||
	                    !streq(snap->agent->dialog->choices[r->choice].label,
	                           r->dialog.choices[r->choice].label));

	if (!is_open || (has_reacted && since_ms >= TOGGLE_MS))
		return reply(r, !is_open);
	if (since_ms >= reaction_ms())
		return fail_partway(s, "the dialog has not closed", err);
	return sender_retry_in(s, POLL_MS);
}

/* Of a call that a restart cut short. An arrow is three bytes, and no key that chooses has a
 * multiple of three. */
static bool has_written_only_arrows(const struct sender *s)
{
	for (unsigned i = 0; i < s->writes; i++)
		if (s->sent[i].bytes % 3 || value_get(s->args, "text"))
			return false;
	return true;
}

static int begin(struct answer_request *r, const struct input_snapshot *snap, struct error *err)
{
	const struct dialog *d = snap->agent ? snap->agent->dialog : NULL;
	struct sender *s = &r->sender;
	AUTO(freep) char *wanted = *r->teammate ? NULL : value_strdup(s->args, "dialog");
	bool is_wanted = d && (!wanted || streq(d->id, wanted));
	bool has_chosen = !has_written_only_arrows(s);

	if (s->writes && !has_chosen && !is_wanted)
		return fail_partway(s, "the dialog has changed", err);
	if (has_chosen && wanted && !is_wanted) {
		TEXT_SET_LINE(r->dialog.id, wanted);
		r->choice = -1;
		r->stage = CLOSING;
		return 0;
	}
	if (has_chosen && (!wanted || value_get(s->args, "text")))
		return fail_partway(s, "a daemon restarted", err);
	if (!d)
		return FAIL(err, ERR_NO_DIALOG,
		            "terminal %.8s shows no dialog, so nothing was typed", s->id);
	if (!is_wanted)
		return FAIL(
		        err, ERR_DIALOG_CHANGED,
		        "dialog %.64s is over, so nothing was typed; dialog %s now asks: %.300s",
		        wanted, d->id, d->question);
	r->dialog = *d;
	if (choose(r, snap->agent, err) < 0)
		return -1;
	r->selected = d->selected;
	r->stage = has_chosen                                    ? CLOSING
	           : r->choice < 0 && value_get(s->args, "text") ? PASTING
	                                                         : CHOOSING;
	return 0;
}

/* Returns 1 once the leader shows the teammate's dialog. */
static int await_teammate_dialog(struct answer_request *r, const struct agent *leader,
                                 struct error *err)
{
	const struct terminal *t = terminal_find(r->teammate);

	if (!teammate_is_asking(t) || !streq(terminal_agent(t)->dialog->id, r->teammate_dialog))
		return FAIL(err, ERR_DIALOG_CHANGED, "dialog %s is over, so nothing was typed",
		            r->teammate_dialog);
	if (leader && !leader->dialog)
		return sender_retry_or_fail(&r->sender, "does not show its teammate's dialog", err);
	if (!leader || !teammate_owns_dialog(t, leader))
		return FAIL(err, ERR_DIALOG_CHANGED,
		            "a teammate's dialogs open in its leader, which shows none that is "
		            "known to be this one's, so nothing was typed; look with "
		            "`kolu snapshot %.8s`, and answer there",
		            r->sender.id);
	return 1;
}

/* An agent may add a hint to a dialog when its field for text opens, or want the choice confirmed.
 * Either gives the dialog a new id. */
static bool is_still_open(struct answer_request *r, const struct dialog *d)
{
	if (d && r->stage == PASTING && r->writes && d->selected == r->choice &&
	    d->count == r->dialog.count && dialog_find_text(d) == r->choice &&
	    streq(d->question, r->dialog.question))
		TEXT_SET_LINE(r->open_id, d->id);
	if (d && d->is_confirmation && r->stage == CLOSING && !r->dialog.is_confirmation &&
	    !*r->open_id) {
		TEXT_SET_LINE(r->open_id, d->id);
		r->stage = ENTERING;
	}
	return d && (streq(d->id, r->dialog.id) || streq(d->id, r->open_id));
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct answer_request *r = (struct answer_request *)s;
	const struct agent *a = snap->agent;

	if (agent_watch_is_pending(snap->observed->agent) || (a && a->about_to_ask))
		return sender_retry_or_fail(s, "has a dialog that is not drawn", err);
	int rc = *r->teammate && !*r->dialog.id ? await_teammate_dialog(r, a, err) : 1;

	if (rc < 1)
		return rc;
	if (!*r->dialog.id && begin(r, snap, err) < 0)
		return -1;
	if (s->writes > r->writes && r->next_stage)
		r->stage = r->next_stage;
	r->writes = s->writes;
	bool is_open = a && is_still_open(r, a->dialog);

	if (r->stage == CLOSING)
		return await_closing(r, snap, is_open, err);
	if (!is_open && s->writes)
		return fail_partway(s, "the dialog has changed", err);
	if (!is_open)
		return FAIL(err, ERR_DIALOG_CHANGED,
		            "the dialog has just ended, so nothing was typed");
	if (!s->writes && !sender_may_write(s, snap))
		return 0;
	/* A key that the agent has yet to take may be an answer already. */
	if (snap->now_ms - a->dialog->shown_ms < OPENING_MS ||
	    (snap->line.typed_ms && snap->now_ms - snap->line.typed_ms < KEY_GAP_MS) ||
	    (r->stage == ENTERING && definitions_find(a->kind) && input_snapshot_awaits_echo(snap)))
		return sender_retry_or_fail(s, "is still being typed in", err);
	if (snap->now_ms - s->trying_since_ms >= SENDER_RETRY_MS)
		return sender_retry_or_fail(s, "has not kept still for a moment", err);
	return r->stage == CHOOSING  ? press_choice(r, snap, err)
	       : r->stage == PASTING ? paste_text(r, snap, err)
	                             : press(r, snap, "Enter", 1, CLOSING);
}

/* The answer itself may have ended the program. */
static int ended(struct sender *s, const struct terminal *t UNUSED, struct error *err)
{
	struct answer_request *r = (struct answer_request *)s;

	if (s->writes && r->next_stage == CLOSING)
		return reply(r, true);
	return FAIL(err, ERR_NOT_ACTIVE, "terminal %.8s has ended, and its dialog was not answered",
	            s->id);
}

static int check_arguments(value *args, struct error *err)
{
	AUTO(freep) char *choice = value_strdup(args, "choice");

	if (!choice == !value_get(args, "text"))
		return FAIL(err, ERR_BAD_ARGUMENT, "give either a choice or a text");
	if (!choice)
		return typing_check_prompt(args, err);
	if (!word_in(choice, "yes no") && choice[strspn(choice, "0123456789")])
		return FAIL(err, ERR_BAD_ARGUMENT,
		            "'%s' is not a choice; use yes, no or a number, or give it as text",
		            choice);
	return 0;
}

void verb_answer(struct call *call)
{
	static const struct sender_kind ANSWERING = { sizeof(struct answer_request),
		                                      .observes = true, .step = step,
		                                      .ended = ended };
	struct error err;

	if (check_arguments(call->args, &err) < 0) {
		call_error(call, &err);
		return;
	}
	const struct terminal *t = terminal_resolve(value_bytes(call->args, "id"), &err);
	AUTO(freep) char *wanted = value_strdup(call->args, "dialog");

	/* The first try may have gone to the leader, whose dialog is no longer known. */
	if (t && terminal_record(t)->launch == LAUNCH_PANE &&
	    value_get(call->args, "retryAfterMs")) {
		call_fail(call, ERR_UNCONFIRMED,
		          "a daemon restarted; look with `kolu snapshot %.8s`", terminal_id(t));
		return;
	}
	struct answer_request *r;

	if (!teammate_is_asking(t)) {
		r = sender_new(call, &ANSWERING);
	} else {
		r = sender_new_to(teammate_leader(t), call, &ANSWERING);
		id_copy(r->teammate, terminal_id(t));
		TEXT_SET_LINE(r->teammate_dialog, wanted ? wanted : terminal_agent(t)->dialog->id);
	}
	if (r)
		sender_resume(&r->sender);
}
