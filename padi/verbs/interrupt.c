/* agent_interrupt: press the key that ends an agent's turn until it has, and then empty the input
 * box, into which an agent may have put the prompt back. Each key is written only if there has been
 * no output since the state was read: at an idle agent the same keys open a menu, or quit. */
#include "padi/base/definitions.h"
#include "padi/input/sender.h"
#include "padi/input/typing_encoder.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"

enum {
	POLL_MS = 10,
	SECOND_PRESS_MS = 150, /* any sooner, two Escapes are read as one key */
	REPEAT_MS = 3000,
	DRAWN_MS = 200, /* for the box to be drawn once the turn has ended */
	SAVE_MS = 1000, /* how long the first key waits for a slow disk */
	PRESSES_MAX = SENDER_WRITES_MAX - 1,
};

struct interrupt_request {
	struct sender sender;
	int64_t number;   /* of the turn; 0 if it has no record */
	int64_t ended_ms; /* when the turn was found to be over; else 0 */
	unsigned presses; /* the writes until then */
	bool has_marked;  /* that turn as interrupted */
};

static int reply(struct interrupt_request *r)
{
	struct pack out = { 0 };

	pack_str(&out, "id", r->sender.id);
	pack_bool(&out, "interrupted", r->sender.writes);
	if (r->number && r->sender.writes)
		pack_int(&out, "turn", r->number);
	return sender_answer(&r->sender, &out);
}

static int press(struct sender *s, const struct input_snapshot *snap, const char *key)
{
	AUTO(buf_free) struct buf keys = { 0 };
	struct pack conditions =
	        input_snapshot_conditions(snap, definitions_find(snap->agent->kind));

	typing_encode_key(key, &snap->head, &keys);
	s->order = ORDER_EXCLUSIVE;
	return sender_write(s, buf_bytes(&keys), &conditions);
}

static int empty_box(struct interrupt_request *r, const struct input_snapshot *snap)
{
	struct sender *s = &r->sender;
	bool has_draft = agent_watch_box(snap->observed->agent, snap->store) == AGENT_BOX_DRAFT;
	bool has_cleared = s->writes > r->presses;

	if (snap->now_ms - r->ended_ms < DRAWN_MS)
		return sender_retry_in(s, POLL_MS);
	if (!has_draft || snap->now_ms - r->ended_ms >= DRAWN_MS + REPEAT_MS)
		return reply(r);
	return has_cleared || s->writes == SENDER_WRITES_MAX
	               ? sender_retry_in(s, POLL_MS)
	               : press(s, snap, definitions_find(snap->agent->kind)->keys.clear);
}

static int press_again(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	const struct definition *definition = definitions_find(snap->agent->kind);
	int64_t since_ms =
	        s->writes ? snap->now_ms - s->sent[s->writes - 1].monotonic_ms : INT64_MAX;
	const char *keys = definition ? definition->keys.interrupt : "C-c",
	           *second = strchr(keys, ' ');
	AUTO(freep) char *first = xstrndup(keys, strcspn(keys, " "));
	/* The first key is enough to dismiss a dialog. */
	bool is_second = second && s->writes % 2 &&
	                 agent_watch_box(snap->observed->agent, snap->store) != AGENT_BOX_UNKNOWN;

	if (since_ms < (is_second ? SECOND_PRESS_MS : REPEAT_MS))
		return sender_retry_in(s, POLL_MS);
	/* A second C-c may end a program that would have taken the first. */
	if (s->writes >= (definition ? PRESSES_MAX : 1) ||
	    snap->now_ms - s->trying_since_ms >= SENDER_RETRY_MS)
		return FAIL(
		        err, ERR_STILL_RUNNING,
		        "the agent in %.8s is still working; `kolu snapshot %.8s` shows on what",
		        s->id, s->id);
	return press(s, snap, is_second ? second + 1 : first);
}

static void mark_turn(struct interrupt_request *r, struct tracker *k, bool is_interrupted)
{
	struct recent_turn *running = turn_state_running(&k->state);

	if (!running || running->turn.number != r->number || r->has_marked == is_interrupted)
		return;
	running->is_interrupted = r->has_marked = is_interrupted;
	tracker_mark_changed(k);
	tracker_save(k);
}

/* A program may end an interrupted turn just as it ends any other. So the mark is saved before the
 * first key, or the next padi could take that turn for a success. */
static int end_turn(struct interrupt_request *r, struct tracker *k,
                    const struct input_snapshot *snap, struct error *err)
{
	struct sender *s = &r->sender;

	mark_turn(r, k, true);
	if (!s->writes && k->is_saving && snap->now_ms - s->began_ms < SAVE_MS)
		return sender_retry_in(s, POLL_MS);
	int rc = press_again(s, snap, err);

	if (rc < 0)
		mark_turn(r, k, false);
	return rc;
}

static int step(struct sender *s, const struct input_snapshot *snap, struct error *err)
{
	struct interrupt_request *r = (struct interrupt_request *)s;
	struct tracker *k = turns_update(snap->terminal);

	if (agent_watch_is_pending(snap->observed->agent))
		return sender_retry_or_fail(s, "has an agent that is not ready", err);
	if (!snap->agent)
		return s->writes ? reply(r)
		                 : FAIL(err, ERR_NO_AGENT,
		                        "terminal %.8s has no agent; `kolu send %.8s --key C-c` "
		                        "interrupts a command",
		                        s->id, s->id);
	if (!s->writes && !sender_may_write(s, snap))
		return 0;
	const struct recent_turn *running = turn_state_running(&k->state);
	bool is_in_turn = agent_phase(snap->agent) & (PHASE_WORKING | PHASE_AWAITING);

	if (!r->number && running && !r->ended_ms)
		r->number = running->turn.number;
	/* The agent may go straight on to a prompt that it has kept. That turn is not this one. */
	if (is_in_turn && !r->ended_ms && (!running || running->turn.number == r->number))
		return end_turn(r, k, snap, err);
	if (!s->writes) /* the turn has ended by itself */
		mark_turn(r, k, false);
	if (!r->ended_ms && running && running->turn.number == r->number)
		return sender_retry_or_fail(s, "has an agent that has not begun its turn", err);
	if (!s->writes)
		return reply(r);
	if (!r->ended_ms) {
		r->ended_ms = snap->now_ms;
		r->presses = s->writes;
	}
	return empty_box(r, snap);
}

static int ended(struct sender *s, const struct terminal *t UNUSED, struct error *err)
{
	return s->writes ? reply((struct interrupt_request *)s)
	                 : FAIL(err, ERR_NOT_ACTIVE, "terminal %.8s has ended", s->id);
}

void verb_interrupt(struct call *call)
{
	static const struct sender_kind INTERRUPTING = { sizeof(struct interrupt_request),
		                                         .observes = true, .step = step,
		                                         .ended = ended };
	struct sender *s = sender_new(call, &INTERRUPTING);

	if (s)
		sender_resume(s);
}
