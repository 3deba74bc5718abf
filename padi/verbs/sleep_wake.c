/* lifecycle_sleep, lifecycle_wake and lifecycle_restore. The last two first have kaval publish its
 * screens, on which a shell may just have reported its agent's death. */
#include "padi/connections/kaval.h"
#include "padi/input/shell_prompt.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/sleep.h"
#include "padi/terminal/start.h"
#include "padi/terminal/wake.h"
#include "padi/turns/attention.h"
#include "padi/turns/turns.h"
#include "padi/verbs/handlers.h"
#include "padi/verbs/turn_wait.h"

struct restore_request {
	struct call *call;
	size_t unfinished;    /* the wakes, and one for the loop that starts them */
	struct strv deferred; /* the terminals whose agents were waiting for a directory */
	struct pack out;
};

static void wake_for(struct call *call, const struct terminal *t, terminal_done *done,
                     void *context)
{
	struct wake_request request = {
		.caller_pid = start_caller_pid(call),
		.fallback = call->verb == VERB_RESTORE ? WAKE_AGENT_OR_FAIL : WAKE_SHELL_AT_HOME,
		.type_command = shell_prompt_run,
		.done = done,
		.context = context,
	};

	start_caller_environment(call->args, &request.caller);
	wake_terminal(t, request);
}

static void reply_with_record(void *context, const struct terminal *t, const struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (!err)
		terminal_describe(t, &out);
	call_finish(context, err, &out);
}

void verb_sleep(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (t)
		sleep_terminal(t, reply_with_record, call);
}

static void wake_and_reply(struct call *call, struct terminal *t)
{
	wake_for(call, t, reply_with_record, call);
}

static void wake_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct terminal *t = call_terminal(context);

	if (!t)
		return;
	terminal_observe(t);
	struct tracker *k = turns_update(t);

	/* Whoever wakes a crashed agent by name has seen that it crashed. That is saved first, as
	 * the next padi would otherwise hold the queue of an agent that runs again. */
	if (k)
		attention_note_wake(k);
	turn_wait_for_save(context, wake_and_reply);
}

void verb_wake(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (terminal_is_active(t))
		kaval_sync(terminal_id(t), wake_now, call);
	else if (t)
		wake_now(call, NULL);
}

static void finish_one(struct restore_request *r)
{
	if (--r->unfinished)
		return;
	call_reply(r->call, &r->out);
	pack_free(&r->out);
	strv_free(&r->deferred);
	free(r);
}

static void on_restored(void *context, const struct terminal *t, const struct error *err)
{
	struct restore_request *r = context;

	/* While the directory is still missing, there was nothing to restore. */
	if (t && (err || !terminal_record(t)->agent.is_deferred ||
	          !strv_has(&r->deferred, terminal_id(t)))) {
		pack_map(&r->out, NULL);
		pack_map(&r->out, "terminal");
		terminal_describe(t, &r->out);
		pack_end(&r->out);
		if (err)
			pack_str(&r->out, "error", err->message);
		pack_end(&r->out);
	}
	finish_one(r);
}

static bool needs_restore(struct terminal *t)
{
	const struct record *r = terminal_record(t);

	return r->life.state == LIFE_PARKED || (r->life.state == LIFE_EXITED && r->pinned) ||
	       agent_restart_after_kill(t) || agent_restart_is_deferred(t);
}

static void restore_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	struct restore_request *r = xcalloc(1, sizeof *r);
	struct terminal *t;

	*r = (struct restore_request){ .call = call, .unfinished = 1 };
	pack_list(&r->out, "restored");
	TERMINAL_FOREACH(t) {
		if (agent_restart_is_deferred(t))
			strv_add(&r->deferred, terminal_id(t));
		if (needs_restore(t)) {
			r->unfinished++;
			wake_for(call, t, on_restored, r);
		}
	}
	finish_one(r);
}

void verb_restore(struct call *call)
{
	kaval_sync(NULL, restore_now, call);
}
