#include "padi/turns/refresh.h"

#include <signal.h>

#include "padi/base/definitions.h"
#include "padi/base/text.h"
#include "padi/input/sender.h"
#include "padi/sensors/job_signal.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/hangup.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/resume_command.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/sleep.h"
#include "padi/terminal/wake.h"
#include "padi/turns/attention.h"
#include "padi/turns/outdated.h"
#include "padi/turns/refresh_plan.h"
#include "padi/turns/turns.h"

enum {
	POLL_MS = 20,
	SLOW_POLL_MS = 250,
	PLAN_MS = 3000,    /* for how long a plan stays good */
	GRACE_MS = 5000,   /* from SIGTERM to SIGKILL */
	ENDING_MS = 20000, /* and to giving up */
	BOX_MS = 10000,    /* an agent may say that it waits long before it draws its box */
	HOLD_MS = 120000,  /* longer than all the stages after it may take */
	CALL_MS = 8000,
	AT_ONCE = 4, /* each agent that starts takes a processor, and much memory */
};

struct refresh {
	TAILQ_ENTRY(refresh) entry;
	enum { WAITING, PLANNING, HOLDING, SAVING, ENDING, STARTING, DRAWING, RELEASING } stage;
	int64_t stage_began_ms, planned_ms;
	bool awaits_callback;
	bool is_restored; /* an earlier padi began it, so there is no plan */
	struct terminal_listener listener;
	struct timer timer;
	TAILQ_HEAD(, refresh_request) requests;

	enum agent_idle idle;
	struct process process; /* the old agent; pid 0 until it is known */
	char *kind, *command;
	pid_t caller_pid, new_leader;
	struct refresh_plan plan;
	struct job_members members;
	struct refresh_result result;
	struct error failure;
	struct strv lost_variables;
};

static TAILQ_HEAD(, refresh) refreshes = TAILQ_HEAD_INITIALIZER(refreshes);

static struct refresh *find(const char *id)
{
	struct refresh *r;

	TAILQ_FOREACH(r, &refreshes, entry)
		if (streq(r->listener.id, id))
			break;
	return r;
}

static void step_soon(void *context)
{
	timer_start(&((struct refresh *)context)->timer, 0);
}

static void enter(struct refresh *r, unsigned stage, bool awaits_callback)
{
	r->stage = stage;
	r->stage_began_ms = clock_now_ms();
	r->awaits_callback = awaits_callback;
	step_soon(r);
}

static void finish(struct refresh *r)
{
	struct refresh_request *request;

	TAILQ_REMOVE(&refreshes, r, entry);
	r->result.reason = r->result.outcome == REFRESH_DONE ? NULL : r->failure.message;
	r->result.lost_variables = &r->lost_variables;
	while ((request = TAILQ_FIRST(&r->requests))) {
		refresh_withdraw(request, true);
		request->done(request, &r->result);
	}
	if (terminal_find(r->listener.id))
		terminal_observe_soon(terminal_find(r->listener.id));
	terminal_unlisten(&r->listener);
	timer_free(&r->timer);
	refresh_plan_free(&r->plan);
	strv_free(&r->lost_variables);
	free(r->kind);
	free(r->command);
	free(r);
}

static void refuse(struct refresh *r, const struct error *err)
{
	r->result.outcome = REFRESH_REFUSED;
	r->failure = *err;
	finish(r);
}

static void on_released(void *context, struct kaval_answer *answer)
{
	struct refresh *r = context;
	struct terminal *t = terminal_find(r->listener.id);
	struct tracker *k = tracker_of(t);
	struct error lost;

	if (k) {
		k->state.replaced = (struct process){ 0 };
		tracker_mark_changed(k);
	}
	if (t)
		agent_restart_set_under_way(t, false);
	error_set(&lost, ERR_AGENT_DIED, "%s, so nothing was sent", r->failure.message);
	senders_note_restart(r->listener.id, r->result.outcome == REFRESH_FAILED ? &lost : NULL);
	r->result.unsent = value_bytes(answer->result, "dropped");
	finish(r);
}

static void release(struct refresh *r, bool drops_keys)
{
	struct pack args = { 0 };

	pack_str(&args, "id", r->listener.id);
	pack_bool(&args, "drop", drops_keys);
	enter(r, RELEASING, true);
	kaval_call(VERB_PTY_UNHOLD, &args, CALL_MS, on_released, r);
}

/* The old agent runs on. */
static void give_up(struct refresh *r, const struct error *err)
{
	r->result.outcome = REFRESH_REFUSED;
	r->failure = *err;
	release(r, false);
}

/* The old agent has gone, and there is no new one. Its shell must not be given prompts. */
static void fail(struct refresh *r, const char *why)
{
	struct terminal *t = terminal_find(r->listener.id);
	struct tracker *k = tracker_of(t);

	r->result.outcome = REFRESH_FAILED;
	error_set(&r->failure, ERR_AGENT_DIED,
	          "%s did not come back from its refresh: %.400s%s%.400s%s", r->kind, why,
	          r->command ? ". To resume it, run `" : "", r->command ? r->command : "",
	          r->command ? "`" : "");
	if (k && !terminal_hangup(t)) {
		text_set(&k->state.death.kind, r->kind);
		k->state.death.at = clock_epoch_ms();
		k->state.death.is_resumable = true;
		attention_raise(k, ATTENTION_FAILED, clock_epoch_ms(), r->failure.message);
	}
	release(r, true);
}

static void on_planned(void *context, const struct error *err)
{
	struct refresh *r = context;

	if (err && err->kind != ERR_CHANGED) {
		refuse(r, err);
		return;
	}
	r->planned_ms = err ? 0 : clock_now_ms();
	enter(r, WAITING, false);
}

static void on_held(void *context, struct kaval_answer *answer)
{
	struct refresh *r = context;
	struct terminal *t = terminal_find(r->listener.id);
	struct tracker *k = tracker_of(t);
	struct error err;

	if (k && answer->err && answer->err->kind == ERR_CHANGED) {
		agent_restart_set_under_way(t, false);
		senders_note_restart(r->listener.id, NULL);
		enter(r, WAITING, false);
		timer_start(&r->timer, SLOW_POLL_MS);
	} else if (!k || answer->err) {
		error_set(&err, ERR_NOT_READY, "kaval cannot hold its keys: %.500s%s",
		          k ? answer->err->message : "it has been removed",
		          k && answer->err->kind == ERR_UNKNOWN_VERB ? "; run `kolu upgrade`" : "");
		give_up(r, &err);
	} else {
		k->state.replaced = r->process;
		tracker_mark_changed(k);
		enter(r, SAVING, false);
	}
}

static void hold_keys(struct refresh *r, struct terminal *t, uint64_t inputs)
{
	struct pack args = { 0 };

	free(r->command);
	r->command = resume_command(&terminal_record(t)->agent);
	pack_str(&args, "id", r->listener.id);
	pack_int(&args, "inputs", (int64_t)inputs);
	pack_int(&args, "limitMs", HOLD_MS);
	pack_bool(&args, "respawn", r->plan.is_respawn);
	agent_restart_set_under_way(t, true);
	enter(r, HOLDING, true);
	kaval_call(VERB_PTY_HOLD, &args, CALL_MS, on_held, r);
}

/* Some agents, as they start, may delete a conversation that another is about to resume. */
static bool must_queue(const struct refresh *r)
{
	const struct definition *definition = definitions_find(r->kind);
	const struct refresh *other;
	unsigned busy = 0;

	TAILQ_FOREACH(other, &refreshes, entry) {
		if (other->stage == WAITING)
			continue;
		if (definition && definition->starts_alone && streq_ptr(other->kind, r->kind))
			return true;
		busy++;
	}
	return busy >= AT_ONCE;
}

static void announce(struct refresh *r)
{
	struct refresh_request *request;

	TAILQ_FOREACH(request, &r->requests, entry) {
		if (r->idle == request->waits_for || r->idle <= IDLE_SETTLING)
			continue;
		request->waits_for = r->idle;
		request->waits(request);
	}
}

static void step_waiting(struct refresh *r, struct terminal *t, uint64_t inputs)
{
	const struct agent *a = terminal_agent(t);
	struct error err;

	r->idle = agent_idle_check(t, &err);
	if (TAILQ_EMPTY(&r->requests) ||
	    (a && r->process.pid && !process_same(a->process, r->process))) {
		finish(r); /* nobody wants it, or someone has started the agent anew */
		return;
	}
	if (r->idle == IDLE_NEVER) {
		refuse(r, &err);
		return;
	}
	announce(r);
	if (a) {
		r->process = a->process;
		text_set(&r->kind, a->kind);
	}
	bool can_plan = a && process_same(a->process, terminal_record(t)->agent.process);
	bool is_planned =
	        r->planned_ms && (r->idle != IDLE_YES || clock_now_ms() - r->planned_ms < PLAN_MS);

	if (!can_plan || (is_planned && r->idle != IDLE_YES)) {
		if (r->idle == IDLE_SETTLING)
			timer_start(&r->timer, POLL_MS);
	} else if (must_queue(r)) {
		timer_start(&r->timer, SLOW_POLL_MS);
	} else if (is_planned) {
		hold_keys(r, t, inputs);
	} else {
		refresh_plan_free(&r->plan);
		enter(r, PLANNING, true);
		refresh_plan_make(t, outdated_is_marked(tracker_of(t)), &r->plan, on_planned, r);
	}
}

static void on_asleep(void *context, const struct terminal *t, const struct error *err)
{
	struct refresh *r = context;

	if (!err)
		enter(r, ENDING, false);
	else if (t && !process_gone(r->process))
		give_up(r, err);
	else
		fail(r, err->message);
}

/* A disk that takes no writes does not stop a restart in a shell, which needs none. */
static void step_saving(struct refresh *r, struct terminal *t, const struct tracker *k)
{
	struct error err;

	if (k->saved_changes < k->changes && !k->failure.kind &&
	    clock_now_ms() - r->stage_began_ms < CALL_MS) {
		timer_start(&r->timer, POLL_MS);
		return;
	}
	enum agent_idle idle = agent_idle_check(t, &err);

	/* The agent may have begun a turn by itself, as for a message from a teammate. */
	if (idle > IDLE_SETTLING) {
		if (idle != IDLE_NEVER)
			error_set(&err, ERR_BUSY, "it became busy at the last moment; try again");
		give_up(r, &err);
		return;
	}
	enter(r, ENDING, r->plan.is_respawn);
	if (r->plan.is_respawn) {
		sleep_terminal(t, on_asleep, r);
		return;
	}
	job_members_list(terminal_observed(t)->group, r->process, &r->members);
	job_members_signal(&r->members, SIGTERM);
}

/* A variable that an alias or a function gave the old agent is on no line that kolu has seen. */
static int compare_variables(void *context, struct error *err UNUSED)
{
	struct refresh *r = context;

	refresh_plan_list_lost(&r->plan, r->new_leader, &r->lost_variables);
	return 0;
}

static void on_compared(void *context, const struct error *err UNUSED)
{
	enter(context, DRAWING, false);
}

static void on_woken(void *context, const struct terminal *t, const struct error *err)
{
	struct refresh *r = context;

	if (err || !terminal_agent(t)) {
		fail(r, err ? err->message : "it did not start, and its output is on the screen");
		return;
	}
	r->new_leader = terminal_observed(t)->group;
	job_spawn(compare_variables, on_compared, r);
}

static void start_new_agent(struct refresh *r, struct terminal *t)
{
	struct wake_request request = { .caller = strv_copy(&r->plan.env),
		                        .caller_pid = r->caller_pid,
		                        .fallback = WAKE_AGENT_OR_FAIL,
		                        .keeps_launch = r->plan.is_respawn,
		                        .umask = r->plan.umask,
		                        .type_command = shell_prompt_run,
		                        .done = on_woken,
		                        .context = r };

	/* In a shell that still runs, a wake types the command only of an agent that has crashed.
	 */
	if (!terminal_agent(t))
		resume_state_set_exit(t, AGENT_EXIT_CRASHED);
	enter(r, STARTING, true);
	wake_terminal(t, request);
}

static void step_ending(struct refresh *r, struct terminal *t, const struct tracker *k)
{
	int64_t elapsed_ms = clock_now_ms() - r->stage_began_ms;
	bool is_gone = process_gone(r->process) && !hangup_is_under_way(r->listener.id);
	size_t living = job_members_signal(&r->members, elapsed_ms >= GRACE_MS ? SIGKILL : 0);
	struct error err;

	/* A sleep or a parking that somebody else has asked for must not be undone. */
	if (!terminal_is_active(t)
	            ? terminal_state(t) != LIFE_SLEEPING || !(r->plan.is_respawn || r->is_restored)
	            : terminal_hangup(t) && !r->is_restored) {
		error_set(&err, ERR_NOT_ACTIVE, "its terminal was ended meanwhile");
		give_up(r, &err);
	} else if (is_gone && !living && !process_same(k->state.agent.process, r->process) &&
	           (terminal_store(t) || !terminal_is_active(t))) {
		start_new_agent(r, t);
	} else if (elapsed_ms < (r->is_restored && !is_gone ? GRACE_MS : ENDING_MS)) {
		timer_start(&r->timer, POLL_MS);
	} else if (is_gone) {
		fail(r, "its processes have not all ended");
	} else {
		error_set(&err, ERR_STILL_RUNNING, "it did not end; try again");
		give_up(r, &err);
	}
}

static void step_drawing(struct refresh *r, struct terminal *t)
{
	const struct agent *a = terminal_agent(t);
	struct agent_watch *watch = terminal_observed(t)->agent;
	bool has_box = a && agent_phase(a) == PHASE_WAITING &&
	               agent_watch_box(watch, terminal_store(t)) != AGENT_BOX_UNKNOWN;

	if (!a && !agent_watch_is_pending(watch))
		fail(r, "it ended at once, and its output is on the screen");
	else if (has_box || agent_phase(a) == PHASE_AWAITING ||
	         clock_now_ms() - r->stage_began_ms >= BOX_MS)
		release(r, !has_box);
	else
		timer_start(&r->timer, POLL_MS);
}

static void step_synced(void *context, struct kaval_answer *answer UNUSED)
{
	struct refresh *r = context;
	struct terminal *t = terminal_find(r->listener.id);
	struct error err;

	r->awaits_callback = false;
	error_set(&err, ERR_GONE, "its terminal has been removed");
	if (!t) {
		(r->stage == WAITING ? refuse : give_up)(r, &err);
		return;
	}
	/* Counted before the agent is observed, so that kaval refuses the hold if a key has come
	 * since. */
	uint64_t inputs = terminal_store(t) ? store_typed_inputs(terminal_store(t)) : 0;

	terminal_observe(t);
	const struct tracker *k = turns_update(t);

	if (r->stage == WAITING)
		step_waiting(r, t, inputs);
	else if (r->stage == SAVING)
		step_saving(r, t, k);
	else if (r->stage == ENDING)
		step_ending(r, t, k);
	else
		step_drawing(r, t);
}

static void step(void *context)
{
	struct refresh *r = context;
	const struct terminal *t = terminal_find(r->listener.id);

	if (r->awaits_callback)
		return;
	r->awaits_callback =
	        terminal_is_active(t) && terminal_store(t) && store_is_behind(terminal_store(t));
	if (r->awaits_callback)
		kaval_sync(r->listener.id, step_synced, r);
	else
		step_synced(r, NULL);
}

static struct refresh *refresh_new(const struct terminal *t)
{
	struct refresh *r = xcalloc(1, sizeof *r);

	TAILQ_INIT(&r->requests);
	TAILQ_INSERT_TAIL(&refreshes, r, entry);
	timer_init(&r->timer, step, r);
	terminal_listen(&r->listener, terminal_id(t), step_soon, r);
	return r;
}

void refresh_add(struct terminal *t, struct refresh_request *request)
{
	struct refresh *r = find(terminal_id(t)) ? find(terminal_id(t)) : refresh_new(t);

	request->refresh = r;
	r->caller_pid = request->caller_pid;
	TAILQ_INSERT_TAIL(&r->requests, request, entry);
	step_soon(r);
}

bool refresh_withdraw(struct refresh_request *request, bool always)
{
	struct refresh *r = request->refresh;

	if (!r || (!always && r->stage > PLANNING))
		return false;
	TAILQ_REMOVE(&r->requests, request, entry);
	request->refresh = NULL;
	if (r->caller_pid == request->caller_pid)
		r->caller_pid = 0;
	step_soon(r);
	return true;
}

bool refresh_goes_first(const struct tracker *k)
{
	const struct refresh *r = k ? find(k->id) : NULL;
	struct error ignored;

	return r &&
	       (r->stage > PLANNING || agent_idle_check(k->terminal, &ignored) <= IDLE_SETTLING);
}

static void restore(struct tracker *k)
{
	const struct saved_agent *saved = &terminal_record(k->terminal)->agent;

	if (!k->state.replaced.pid)
		return;
	/* After a reboot, or the like, it is for `restore` to start. */
	if (!saved->kind || terminal_state(k->terminal) == LIFE_PARKED ||
	    terminal_state(k->terminal) == LIFE_EXITED) {
		k->state.replaced = (struct process){ 0 };
		return;
	}
	struct refresh *r = refresh_new(k->terminal);

	r->is_restored = true;
	r->process = k->state.replaced;
	r->kind = xstrdup(saved->kind);
	r->command = resume_command(saved);
	if (!k->state.agent.process.pid && saved->process.pid)
		resume_state_set_exit(k->terminal, AGENT_EXIT_CRASHED);
	agent_restart_set_under_way(k->terminal, true);
	enter(r, ENDING, false);
}

void refresh_start(void)
{
	struct terminal *t;

	TERMINAL_FOREACH(t)
		if (tracker_of(t))
			restore(tracker_of(t));
}
