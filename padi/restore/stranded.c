#include "padi/restore/stranded.h"

#include "padi/base/command_line.h"
#include "padi/input/prompt.h"
#include "padi/input/sender.h"
#include "padi/restore/fate.h"
#include "padi/restore/resume.h"

enum { WRITE_MS = 8000 };

bool stranded_agent(struct member *m)
{
	const struct record *r = &m->record;

	if (r->life.state != LIFE_ACTIVE || !r->agent.kind || r->agent.is_deferred || !m->store ||
	    m->hangup)
		return false;
	fleet_observe(m);
	return r->agent.kind && fate_is_killed_status(m->observed.command.status) &&
	       (!r->agent.process.pid || process_gone(r->agent.process));
}

bool stranded_is_deferred(const struct member *m)
{
	return m->record.life.state == LIFE_ACTIVE && m->record.agent.is_deferred && m->store &&
	       !m->hangup;
}

/* An agent files its conversations by directory, and may have been started in a subshell. */
char *stranded_command(const struct member *m)
{
	const struct saved_agent *a = &m->record.agent;
	const char *directory = resume_directory(a);
	char *command = resume_command(a);

	if (!command || !directory || !m->observed.directory ||
	    streq(directory, m->observed.directory))
		return command;
	AUTO(freep) char *there = command;
	AUTO(freep) char *quoted = command_quote_words((const char *[]){ directory, NULL });

	return xasprintf("cd %s && %s", quoted, there);
}

int stranded_type(struct member *m, kaval_done *done, void *context, struct error *err)
{
	AUTO(sight_free) struct sight v = { 0 };
	AUTO(buf_free) struct buf keys = { 0 };

	if (sight_take(m, false, &v, err) < 0)
		return -1;
	if (prompt_is_left(&v) || !prompt_is_drawn(&v) || prompt_awaits_echo(&v))
		return 0;
	if (prompt_has_text(&v))
		return sight_refuse_draft(&v, err);
	AUTO(freep) char *command = stranded_command(m);
	if (!command)
		return FAIL(err, "not-ready", "%s in terminal %.8s cannot be resumed",
		            m->record.agent.kind, m->record.id);
	struct pack args = sender_conditions(&v, true);

	prompt_encode(&v, bytes_of(command), &keys);
	pack_str(&args, "id", m->record.id);
	pack_bin(&args, "data", buf_bytes(&keys));
	pack_int(&args, "token", id_new_token());
	kaval_call(VERB_PTY_WRITE_IF, &args, WRITE_MS, done, context);
	return 1;
}
