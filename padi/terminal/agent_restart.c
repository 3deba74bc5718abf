#include "padi/terminal/agent_restart.h"

#include "padi/base/command_line.h"
#include "padi/input/prompt.h"
#include "padi/input/sender.h"
#include "padi/terminal/exit_cause.h"
#include "padi/terminal/resume.h"

enum { WRITE_MS = 8000 };

bool stranded_agent(struct terminal *t)
{
	const struct record *r = &t->record;

	if (r->life.state != LIFE_ACTIVE || !r->agent.kind || r->agent.is_deferred || !t->store ||
	    t->hangup)
		return false;
	terminal_observe(t);
	return r->agent.kind && exit_cause_is_killed_status(t->observed.command.status) &&
	       (!r->agent.process.pid || process_gone(r->agent.process));
}

bool stranded_is_deferred(const struct terminal *t)
{
	return t->record.life.state == LIFE_ACTIVE && t->record.agent.is_deferred && t->store &&
	       !t->hangup;
}

/* An agent files its conversations by directory, and may have been started in a subshell. */
char *stranded_command(const struct terminal *t)
{
	const struct saved_agent *a = &t->record.agent;
	const char *directory = resume_directory(a);
	char *command = resume_command(a);

	if (!command || !directory || !t->observed.directory ||
	    streq(directory, t->observed.directory))
		return command;
	AUTO(freep) char *there = command;
	AUTO(freep) char *quoted = command_quote_words((const char *[]){ directory, NULL });

	return xasprintf("cd %s && %s", quoted, there);
}

int stranded_type(struct terminal *t, kaval_done *done, void *context, struct error *err)
{
	AUTO(input_snapshot_free) struct input_snapshot v = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	if (input_snapshot_take(t, false, &v, err) < 0)
		return -1;
	if (prompt_is_left(&v) || !prompt_is_drawn(&v) || prompt_awaits_echo(&v))
		return 0;
	if (prompt_has_text(&v))
		return input_snapshot_refuse_draft(&v, err);
	AUTO(freep) char *command = stranded_command(t);
	if (!command)
		return FAIL(err, ERR_NOT_READY, "%s in terminal %.8s cannot be resumed",
		            t->record.agent.kind, t->record.id);
	struct pack args = sender_conditions(&v, true);

	prompt_encode(&v, bytes_of(command), &keys);
	pack_str(&args, "id", t->record.id);
	pack_bin(&args, "data", buf_bytes(&keys));
	pack_int(&args, "token", id_new_token());
	kaval_call(VERB_PTY_WRITE_IF, &args, WRITE_MS, done, context);
	return 1;
}
