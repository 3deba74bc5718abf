#include "padi/terminal/resume_state.h"

#include "padi/db/record_store.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/join.h"
#include "padi/terminal/private.h"
#include "padi/terminal/resume_command.h"
#include "proto/lib/clock.h"

struct sync_state {
	int64_t agent_missed_ms; /* when the saved agent was found gone; else 0 */
	uint64_t resume_offset;  /* a command that ended before this was not the saved agent's */
	enum agent_exit exit;
};

static struct sync_state *state_of(const struct terminal *t)
{
	static const struct terminal_key key = { sizeof(struct sync_state),
		                                 .is_per_process = true };

	return terminal_data(t, &key);
}

static bool is_shutting_down;

void resume_state_keep_agents(void)
{
	is_shutting_down = true;
}

bool resume_state_is_shutting_down(void)
{
	return is_shutting_down;
}

void resume_state_expect_command(struct terminal *t, const char *command, uint64_t after_offset)
{
	const struct record *r = &t->record;
	const char *woken_in = r->launch == LAUNCH_WOKEN || r->launch == LAUNCH_WOKEN_RUN ||
	                                       (!record_has_shell(r) && r->agent.kind)
	                               ? resume_directory(&r->agent)
	                               : NULL;
	struct launch_request request = {
		.line = xstrdup(command),
		.directory = xstrdup(woken_in ? woken_in : r->start_directory),
		.path = xstrdup(env_get(&r->inherited, "PATH")),
		.has_shell = record_has_shell(r),
		.after_offset = after_offset,
	};

	for (size_t i = 0; i < r->env.count; i++)
		strv_take(&request.variables, env_name_dup(r->env.items[i]));
	if (t->observed.agent)
		agent_watch_expect(t->observed.agent, &request);
	launch_request_free(&request);
}

void resume_state_expect_restart(struct terminal *t, const char *command, uint64_t after_offset)
{
	resume_state_expect_command(t, command, after_offset);
	state_of(t)->resume_offset = after_offset + 1;
	state_of(t)->exit = AGENT_EXIT_ASKED;
}

void resume_state_set_exit(struct terminal *t, enum agent_exit how)
{
	state_of(t)->exit = how;
}

bool resume_state_has_crashed(const struct terminal *t)
{
	return state_of(t)->exit == AGENT_EXIT_CRASHED;
}

static bool agent_has_gone(const struct terminal *t)
{
	const struct record *r = &t->record;
	const struct observed *o = &t->observed;

	if (!r->agent.kind || r->agent.is_deferred || !o->agent ||
	    agent_watch_is_pending(o->agent) || !*o->foreground ||
	    exit_cause_is_killed_status(o->command.status))
		return false;
	if (r->agent.process.pid)
		return process_gone(r->agent.process);
	return o->command.status >= 0 && o->command.finished_offset >= state_of(t)->resume_offset;
}

static void forget_agent(struct record *r, const struct observed *o)
{
	bool woken = r->launch == LAUNCH_WOKEN || r->launch == LAUNCH_WOKEN_RUN;

	if (woken && (!r->agent.process.pid || (!o->input_ms && o->command.status > 0))) {
		AUTO(freep) char *command = resume_command(&r->agent);

		free(r->notice);
		r->notice = xasprintf(
		        "%s did not resume: `%s` %s status %d; its output is on the screen",
		        r->agent.kind, command ? command : "",
		        o->command.status == 127 ? "was not found," : "ended with",
		        o->command.status);
	}
	saved_agent_free(&r->agent);
}

int64_t resume_state_update(struct terminal *t, bool now)
{
	struct record *r = &t->record;
	const struct observed *o = &t->observed;
	int64_t left_ms = 0, *missed_ms = &state_of(t)->agent_missed_ms;

	if (r->life.state != LIFE_ACTIVE || terminal_hangup(t))
		return 0;
	bool changed = join_save(r, o);
	enum agent_exit how = state_of(t)->exit;

	if (!is_shutting_down && (how == AGENT_EXIT_ASKED || (how == AGENT_EXIT_UNJUDGED && now)) &&
	    agent_has_gone(t)) {
		/* Without a shell the terminal ends too, so the grace period always applies. */
		bool cause_is_known = (record_has_shell(r) || exit_cause_runs_a_shell(r)) &&
		                      !o->command.running &&
		                      (exit_cause_follows_input(o) || !r->agent.process.pid ||
		                       (!o->input_ms && o->command.status > 0));

		if (!*missed_ms)
			*missed_ms = clock_now_ms();
		left_ms = now || cause_is_known ? 0 : *missed_ms + RESUME_GRACE_MS - clock_now_ms();
		if (left_ms <= 0) {
			forget_agent(r, o);
			changed = true;
		}
	}
	if (left_ms <= 0)
		*missed_ms = 0;
	if (changed)
		record_store_save(r, NULL, NULL);
	return MAX(left_ms, 0);
}
