/* Chooses the next step of a wake (wake_state.h) whenever its terminal changes. */
#include "padi/terminal/wake.h"

#include "padi/base/definitions.h"
#include "padi/db/record_store.h"
#include "padi/terminal/agent_restart.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/start.h"
#include "padi/terminal/wake_in_shell.h"
#include "padi/terminal/wake_spawn.h"
#include "proto/lib/clock.h"

enum { CONVERSATION_MS = 3000 }; /* for an agent that is ready to show which conversation it has */

static void report_replaced_shell(struct terminal *t)
{
	struct record *r = &t->record;

	if (r->life.state != LIFE_ACTIVE || !r->agent.kind || r->agent.process.pid || !r->command)
		return;
	AUTO(freep) char *replaced = start_explain_replacement(t);
	if (!replaced)
		return;
	wake_set_notice(r, xasprintf("%s did not resume: %s; it was `%s`", r->agent.kind, replaced,
	                             r->command));
	saved_agent_free(&r->agent);
	start_set_ready(t);
	record_store_save(r, NULL, NULL);
	terminal_observe_soon(t);
}

static bool agent_is_up(struct wake *w, const struct terminal *t)
{
	const struct agent *agent = terminal_agent(t);

	if (!terminal_is_active(t) || !t->record.agent.kind || t->record.agent.is_deferred)
		return true;
	if (!agent || !agent->ready || agent_phase(agent) == PHASE_NONE)
		return false;
	w->deadline_ms = MIN(w->deadline_ms, clock_now_ms() + CONVERSATION_MS);
	return !t->record.agent.session_id || (agent->session_id && *agent->session_id);
}

static void report_failed_restart(struct wake *w, struct terminal *t)
{
	struct record *r = &t->record;

	if (w->step == AWAITING_AGENT && agent_restart_after_kill(t) &&
	    t->observed.command.finished_offset > w->finished_before)
		wake_set_notice(r, xasprintf("%s was killed as it resumed", r->agent.kind));
	else if (w->typed && !r->agent.kind && !r->notice)
		wake_set_notice(
		        r, xasprintf("%s did not resume; its output is on the screen", w->typed));
	else
		return;
	w->deadline_ms = 0;
	record_store_save(r, NULL, NULL);
	terminal_observe_soon(t);
}

/* Whether another wake is starting an agent whose clean-up could delete this one's conversation, or
 * the reverse. */
static bool awaits_neighbour(const struct wake *w, const struct terminal *t)
{
	const struct saved_agent *own = &t->record.agent;
	const struct definition *definition = definitions_find(own->kind);
	const struct wake *other;

	if (!definition || !definition->starts_alone)
		return false;
	TAILQ_FOREACH(other, &wakes, entry) {
		const struct terminal *theirs = other == w || other->step == QUEUED
		                                        ? NULL
		                                        : terminal_find(other->listener.id);

		if (theirs && streq_ptr(theirs->record.agent.kind, own->kind) &&
		    streq_ptr(theirs->record.agent.directory, own->directory))
			return true;
	}
	return false;
}

static void step_wake(void *context)
{
	struct wake *w = context;
	struct terminal *t = terminal_find(w->listener.id);

	if (w->step == SPAWNING || w->step == CHECKING || w->step == TYPING)
		return;
	if (!t) {
		wake_finish(w, NULL);
		return;
	}
	report_replaced_shell(t);
	report_failed_restart(w, t);
	bool is_queued = w->step == QUEUED, is_deferred = is_queued && agent_restart_is_deferred(t);

	if (is_deferred && w->directory_is_back)
		terminal_observe(t);
	if (is_queued && awaits_neighbour(w, t)) {
		timer_start(&w->timer, WAKE_POLL_MS);
		return;
	}
	if (is_queued && !terminal_is_active(t))
		wake_spawn_begin(w, t);
	else if (is_deferred && !w->directory_is_back)
		wake_in_shell_await_directory(w, t);
	else if (is_deferred || (is_queued && agent_restart_after_kill(t)))
		wake_in_shell_restart(w, t);
	else if (clock_now_ms() >= w->deadline_ms || agent_is_up(w, t) ||
	         (is_queued && record_age_ms(&t->record) >= WAKE_AGENT_MS))
		wake_finish(w, NULL);
	else
		timer_start(&w->timer, WAKE_POLL_MS);
}

static void step_soon(void *context)
{
	timer_start(&((struct wake *)context)->timer, 0);
}

void wake_terminal(const struct terminal *t, struct wake_request request)
{
	struct wake *w = xcalloc(1, sizeof *w);

	*w = (struct wake){ .request = request, .deadline_ms = INT64_MAX };
	TAILQ_INSERT_TAIL(&wakes, w, entry);
	terminal_listen(&w->listener, t->record.id, step_soon, w);
	timer_init(&w->timer, step_wake, w);
	step_soon(w);
}
