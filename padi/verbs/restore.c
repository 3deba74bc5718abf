/* lifecycle_wake and lifecycle_restore. Both first have kaval publish its screens, on which a shell
 * may just have told of its agent's death. */
#include "padi/link/kaval.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/start.h"
#include "padi/terminal/wake.h"
#include "padi/verbs/handlers.h"

struct restoring {
	struct call *call;
	size_t left;
	struct strv deferred; /* the terminals whose agents were waiting for a directory */
	struct pack out;
};

static void wake_for(struct call *call, const struct terminal *t, wake_done *done, void *context)
{
	struct strv caller = { 0 };

	start_caller_environment(call->args, &caller);
	wake_terminal(t, &caller, start_caller_pid(call),
	              call->verb == VERB_RESTORE ? WAKE_AGENT_OR_FAIL : WAKE_SHELL_AT_HOME, done,
	              context);
}

static void on_woken(void *context, const struct terminal *t, const struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (err) {
		call_error(context, err);
		return;
	}
	terminal_describe(t, &out);
	call_reply(context, &out);
}

static void wake_now(void *context, struct kaval_answer *answer UNUSED)
{
	const struct terminal *t = call_terminal(context);

	if (t)
		wake_for(context, t, on_woken, context);
}

void verb_wake(struct call *call)
{
	const struct terminal *t = call_terminal(call);

	if (t && t->record.life.state == LIFE_ACTIVE)
		kaval_call_on(VERB_PTY_SYNC, t->record.id, SYNC_MS, wake_now, call);
	else if (t)
		wake_now(call, NULL);
}

static void count_down(struct restoring *r)
{
	if (--r->left)
		return;
	call_reply(r->call, &r->out);
	pack_free(&r->out);
	strv_free(&r->deferred);
	free(r);
}

static void on_restored(void *context, const struct terminal *t, const struct error *err)
{
	struct restoring *r = context;

	/* While the directory is still missing, there was nothing to restore. */
	if (t && (err || !t->record.agent.is_deferred || !strv_has(&r->deferred, t->record.id))) {
		pack_map(&r->out, NULL);
		pack_map(&r->out, "terminal");
		terminal_describe(t, &r->out);
		pack_end(&r->out);
		if (err)
			pack_str(&r->out, "error", err->message);
		pack_end(&r->out);
	}
	count_down(r);
}

static bool is_due(struct terminal *t)
{
	const struct record *r = &t->record;

	return r->life.state == LIFE_PARKED || (r->life.state == LIFE_EXITED && r->pinned) ||
	       stranded_agent(t) || stranded_is_deferred(t);
}

static void restore_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	struct restoring *r = xcalloc(1, sizeof *r);
	struct terminal *t;

	*r = (struct restoring){ .call = call, .left = 1 };
	pack_list(&r->out, "restored");
	TAILQ_FOREACH(t, &terminals, entry) {
		if (stranded_is_deferred(t))
			strv_add(&r->deferred, t->record.id);
		if (is_due(t)) {
			r->left++;
			wake_for(call, t, on_restored, r);
		}
	}
	count_down(r);
}

void verb_restore(struct call *call)
{
	kaval_call_on(VERB_PTY_SYNC, NULL, SYNC_MS, restore_now, call);
}
