#include "padi/terminal/wake_command.h"

#include "padi/terminal/resume_command.h"

enum wake_source wake_command_source(const struct record *r)
{
	AUTO(freep) char *agent = r->agent.kind ? resume_command(&r->agent) : NULL;

	if (agent)
		return WAKE_RUNS_AGENT;
	/* An agent that is refused does not come back by its own report. */
	if (!r->agent.kind && r->program.name && !r->program.refusal)
		return WAKE_RUNS_REPORT;
	return r->restart.command ? WAKE_RUNS_RESTART : WAKE_RUNS_NOTHING;
}

char *wake_command_line(const struct record *r)
{
	switch (wake_command_source(r)) {
	case WAKE_RUNS_NOTHING:
		return NULL;
	case WAKE_RUNS_AGENT:
		return resume_command(&r->agent);
	case WAKE_RUNS_REPORT:
		return xstrdup(r->program.command);
	case WAKE_RUNS_RESTART:
		return xstrdup(r->restart.command);
	}
	abort();
}

const char *wake_command_directory(const struct record *r)
{
	if (wake_command_source(r) == WAKE_RUNS_RESTART)
		return r->start_directory;
	if (r->agent.kind)
		return resume_directory(&r->agent);
	return r->program.name ? r->program.start.directory : NULL;
}

char *wake_command_offer(const struct record *r)
{
	const struct saved_program *p = &r->program;

	if (r->agent.kind || !p->name || !p->refusal || r->restart.command)
		return NULL;
	return xasprintf(
	        "%s is not resumed: %s. %s, run `%s`", p->name, p->refusal,
	        p->is_confined && !p->has_launcher
	                ? "It was confined, and its command would not be. If you trust that"
	                : "If you trust its command",
	        p->command);
}

void wake_command_describe(const struct record *r, struct pack *out)
{
	enum wake_source source = wake_command_source(r);

	if (source != WAKE_RUNS_REPORT && source != WAKE_RUNS_RESTART)
		return;
	pack_map(out, "restoreTarget");
	pack_str(out, "kind", source == WAKE_RUNS_REPORT ? "reported" : "restart");
	pack_str(out, "command",
	         source == WAKE_RUNS_REPORT ? r->program.command : r->restart.command);
	pack_end(out);
}
