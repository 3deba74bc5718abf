/* lifecycle_wake and lifecycle_restore. Both first have kaval publish its screens, on which a shell
 * may just have told of its agent's death. */
#include "padi/link/kaval.h"
#include "padi/restore/stranded.h"
#include "padi/restore/wake.h"
#include "padi/start.h"
#include "padi/verbs/handlers.h"

struct restoring {
	struct call *call;
	size_t left;
	struct strv deferred; /* the terminals whose agents were waiting for a directory */
	struct pack out;
};

static void wake_for(struct call *call, const struct member *m, wake_done *done, void *context)
{
	struct strv caller = { 0 };

	start_caller_environment(call->args, &caller);
	wake_terminal(m, &caller, start_caller_pid(call),
	              call->verb == VERB_RESTORE ? WAKE_AGENT_OR_FAIL : WAKE_SHELL_AT_HOME, done,
	              context);
}

static void on_woken(void *context, const struct member *m, const struct error *err)
{
	AUTO(pack_free) struct pack out = { 0 };

	if (err) {
		call_error(context, err);
		return;
	}
	fleet_describe(m, &out);
	call_reply(context, &out);
}

static void wake_now(void *context, struct kaval_answer *answer UNUSED)
{
	const struct member *m = call_member(context);

	if (m)
		wake_for(context, m, on_woken, context);
}

void verb_wake(struct call *call)
{
	const struct member *m = call_member(call);

	if (m && m->record.life.state == LIFE_ACTIVE)
		kaval_call_on(VERB_PTY_SYNC, m->record.id, SYNC_MS, wake_now, call);
	else if (m)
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

static void on_restored(void *context, const struct member *m, const struct error *err)
{
	struct restoring *r = context;

	/* While the directory is still missing, there was nothing to restore. */
	if (m && (err || !m->record.agent.is_deferred || !strv_has(&r->deferred, m->record.id))) {
		pack_map(&r->out, NULL);
		pack_map(&r->out, "terminal");
		fleet_describe(m, &r->out);
		pack_end(&r->out);
		if (err)
			pack_str(&r->out, "error", err->message);
		pack_end(&r->out);
	}
	count_down(r);
}

static bool is_due(struct member *m)
{
	const struct record *r = &m->record;

	return r->life.state == LIFE_PARKED || (r->life.state == LIFE_EXITED && r->pinned) ||
	       stranded_agent(m) || stranded_is_deferred(m);
}

static void restore_now(void *context, struct kaval_answer *answer UNUSED)
{
	struct call *call = context;
	struct restoring *r = xcalloc(1, sizeof *r);
	struct member *m;

	*r = (struct restoring){ .call = call, .left = 1 };
	pack_list(&r->out, "restored");
	TAILQ_FOREACH(m, &fleet, entry) {
		if (stranded_is_deferred(m))
			strv_add(&r->deferred, m->record.id);
		if (is_due(m)) {
			r->left++;
			wake_for(call, m, on_restored, r);
		}
	}
	count_down(r);
}

void verb_restore(struct call *call)
{
	kaval_call_on(VERB_PTY_SYNC, NULL, SYNC_MS, restore_now, call);
}
