#include "padi/terminal/agent_restart.h"

#include "padi/base/cmdline_quoting.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/observe.h"
#include "padi/terminal/private.h"
#include "padi/terminal/resume_state.h"
#include "padi/terminal/wake_command.h"

bool agent_restart_after_kill(struct terminal *t)
{
	const struct record *r = &t->record;

	if (r->life.state != LIFE_ACTIVE || !r->agent.kind || r->agent.is_deferred ||
	    !terminal_store(t) || terminal_hangup(t))
		return false;
	terminal_observe(t);
	return r->agent.kind &&
	       (resume_state_has_crashed(t) ||
	        exit_cause_is_killed_status(t->observed.command.status)) &&
	       (!r->agent.process.pid || process_gone(r->agent.process));
}

bool agent_restart_is_deferred(const struct terminal *t)
{
	return terminal_is_active(t) && t->record.agent.is_deferred && terminal_store(t) &&
	       !terminal_hangup(t);
}

/* An agent keeps its conversations by directory, and the shell may be in another one. */
char *agent_restart_command(const struct terminal *t)
{
	const struct record *r = &t->record;
	const char *directory = wake_command_directory(r);
	bool resumes_agent = r->agent.kind && wake_command_source(r) != WAKE_RUNS_RESTART;
	char *command = resumes_agent ? wake_command_line(r) : NULL;

	if (!command || !directory || !t->observed.directory ||
	    streq(directory, t->observed.directory))
		return command;
	AUTO(freep) char *there = command;
	AUTO(freep) char *quoted = cmdline_quote_words(WORDS(directory));

	return xasprintf("cd %s && %s", quoted, there);
}

void agent_restart_set_under_way(struct terminal *t, bool is_under_way)
{
	t->is_restarting = is_under_way;
}
