#include "padi/terminal/wake_command.h"

#include "padi/base/definitions.h"
#include "padi/terminal/resume_command.h"

bool wake_command_follows_report(const struct record *r)
{
	const struct definition *definition = definitions_find(r->agent.kind);
	struct process owner = r->program.owner;
	bool predates_agent = owner.pid && owner.start_ticks < r->agent.process.start_ticks;

	return r->program.name &&
	       (!r->agent.kind || (definition && !definition->syntax.resume && !predates_agent));
}

enum wake_source wake_command_source(const struct record *r)
{
	bool follows_report = wake_command_follows_report(r);
	AUTO(freep)
	char *agent = r->agent.kind && !follows_report ? resume_command(&r->agent) : NULL;

	if (agent)
		return WAKE_RUNS_AGENT;
	if (follows_report && !r->program.refusal)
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
	if (wake_command_follows_report(r))
		return r->program.start.directory;
	return r->agent.kind ? resume_directory(&r->agent) : NULL;
}

char *wake_command_refusal(const struct record *r)
{
	const struct saved_program *p = &r->program;

	if (!wake_command_follows_report(r))
		return resume_refusal(&r->agent);
	if (!p->refusal || r->restart.command)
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
