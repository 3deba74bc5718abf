#include "padi/turns/turns.h"

#include "padi/input/submit.h"
#include "padi/terminal/observe.h"
#include "padi/turns/agent_exit.h"
#include "padi/turns/attention.h"
#include "padi/turns/changes.h"
#include "padi/turns/complete.h"
#include "padi/turns/first_command.h"
#include "padi/turns/follow.h"
#include "padi/turns/notify.h"
#include "padi/turns/outdated.h"
#include "padi/turns/prompt_queue.h"
#include "padi/turns/submitted.h"

enum {
	POLL_MS = 100,
	/* How long a prompt waits for a snapshot, and for the disk unless it is a queued one. */
	PREPARE_MS = 3000,
};

static int64_t started_ms; /* of this padi */
static bool (*must_wait)(const struct tracker *k);

/* Whether the sensors can say which agent the terminal has. */
static bool is_visible(const struct terminal *t)
{
	const struct observed *o = terminal_observed(t);

	if (terminal_state(t) == LIFE_STARTING)
		return false;
	return !terminal_is_active(t) || (terminal_store(t) && !terminal_hangup(t) && o->agent &&
	                                  !agent_watch_is_pending(o->agent));
}

static void update(struct tracker *k)
{
	const struct agent *a = terminal_agent(k->terminal);

	submitted_update(k);
	if (is_visible(k->terminal) && !agent_exit_update(k) && a)
		follow_agent(k, a);
	changes_update(k);
	complete_update(k);
	attention_update(k);
	notify_update(k);
	outdated_update(k);
	if (is_visible(k->terminal) && !must_wait(k))
		prompt_queue_update(k);
	tracker_save(k);
	if (turns_is_between(k))
		tracker_update_in(k, POLL_MS);
}

struct tracker *turns_update(struct terminal *t)
{
	struct tracker *k = tracker_of(t);
	AUTO(freep)
	char *failure = k && k->state.has_checked_command ? NULL : first_command_failure(t);

	if (failure || terminal_agent(t))
		k = tracker_ensure(t);
	if (failure) {
		k->state.has_checked_command = true;
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(), failure);
	}
	if (k)
		update(k);
	return k;
}

bool turns_is_losing_agent(const struct tracker *k)
{
	const struct agent *a = k ? terminal_agent(k->terminal) : NULL;

	return k && (agent_exit_is_pending(k) || (a && process_is_ending(a->process)));
}

bool turns_is_catching_up(const struct tracker *k)
{
	return k && (agent_exit_is_pending(k) || follow_is_catching_up(k) ||
	             complete_is_pending(k) || attention_is_pending(k));
}

bool turns_is_between(const struct tracker *k)
{
	return k && agent_phase(terminal_agent(k->terminal)) == PHASE_WAITING &&
	       (follow_is_catching_up(k) || attention_is_pending(k) ||
	        prompt_queue_is_flowing(k, INT64_MAX) || submitted_awaits_turn(k));
}

void turns_describe_last(const struct tracker *k, struct pack *out)
{
	if (!k || !k->state.last.outcome)
		return;
	pack_int(out, "turn", k->state.last.number);
	pack_str(out, "outcome", turn_outcome_name(k->state.last.outcome));
}

static int check_no_agent(struct terminal *t, const struct tracker *k, bool needs_agent,
                          struct error *err)
{
	AUTO(freep) char *failure = first_command_failure(t);

	if (k && agent_exit_check(k, err) < 0)
		return -1;
	if (!needs_agent)
		return 0;
	if (failure)
		return FAIL(err, ERR_NO_AGENT,
		            "terminal %.8s has no agent, so nothing was sent; %s", terminal_id(t),
		            failure);
	return FAIL(err, ERR_NO_AGENT,
	            "terminal %.8s has no agent that kolu knows, so nothing was sent; for a shell "
	            "use `kolu exec`, and for anything else `kolu send --submit`",
	            terminal_id(t));
}

int turns_check_agent(struct terminal *t, struct error *err)
{
	AUTO(input_snapshot_free) struct input_snapshot snap = { 0 };

	if (terminal_is_restarting(t))
		return 0;
	if (input_snapshot_take(t, true, &snap, err) < 0)
		return -1;
	const struct tracker *k = turns_update(t);

	if (snap.agent || submit_expects_agent(&snap) ||
	    (terminal_record(t)->command && !snap.mark.finished) ||
	    (k && k->state.agent.process.pid))
		return 0;
	return check_no_agent(t, k, true, err);
}

/* The time in which no padi ran does not count. */
static bool has_waited_enough(int64_t since_at)
{
	return MIN(llabs(clock_epoch_ms() - since_at), clock_now_ms() - started_ms) > PREPARE_MS;
}

static int may_type(struct terminal *t, bool own_turn, struct error *err)
{
	const struct tracker *k = turns_update(t);
	const struct agent *a = terminal_agent(t);

	if (turns_is_losing_agent(k) ||
	    (own_turn && !senders_are_typing(terminal_id(t)) && must_wait(k)))
		return 0;
	if (!a)
		return check_no_agent(t, k, own_turn, err) < 0 ? -1 : 1;
	const struct recent_turn *last = TAILQ_LAST(&k->state.turns, recent_turns);

	if (!own_turn || agent_phase(a) != PHASE_WAITING)
		return 1;
	/* The last turn's snapshot must not have changes of this one's. */
	return !k->follow.pending.began_ms &&
	       (!last || last->stage > STAGE_ENDED ||
	        (last->stage == STAGE_ENDED && has_waited_enough(last->turn.ended_at)));
}

static bool may_enter(struct terminal *t, int64_t token, struct bytes text)
{
	struct tracker *k = tracker_ensure(t);

	if (!submitted_find(k, token))
		submitted_add(k, token, text);
	update(k);
	const struct submitted_prompt *p = submitted_find(k, token);
	bool is_overdue = !p || has_waited_enough(p->typed_at);
	bool is_saved = p && p->changes <= k->saved_changes;

	if (p && p->ticket && !is_saved)
		return false;
	return is_overdue || ((is_saved || k->failure.kind) && !changes_is_busy(k));
}

static void on_due(struct tracker *k)
{
	/* Listeners may be waiting for what only the time changes. */
	terminal_observe_soon(k->terminal);
}

static void describe(const struct tracker *k, struct pack *out)
{
	attention_describe(attention_of(k), out);
	if (!TAILQ_EMPTY(&k->state.queue))
		pack_int(out, "queued", turn_state_count_queued(&k->state));
	if (outdated_is_marked(k))
		pack_bool(out, "outdated", true);
}

static void release(struct tracker *k)
{
	changes_free(k);
	outdated_free(k);
}

static void on_terminal_changed(const char *id)
{
	struct terminal *t = terminal_find(id);

	if (t)
		turns_update(t);
}

void turns_start(bool (*holds_prompts)(const struct tracker *k))
{
	struct terminal *t;

	started_ms = clock_now_ms();
	must_wait = holds_prompts;
	trackers_load(&(struct tracker_events){ on_due, release, describe });
	submit_set_guard(&(struct submit_guard){ may_type, may_enter });
	terminals_follow(on_terminal_changed);
	TERMINAL_FOREACH(t) {
		if (!tracker_of(t))
			continue;
		agent_exit_restore(tracker_of(t));
		terminal_observe_soon(t);
	}
}
