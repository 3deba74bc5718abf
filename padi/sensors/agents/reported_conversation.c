#include "padi/sensors/agents/reported_conversation.h"

#include "padi/sensors/agents/agent_command.h"
#include "padi/sensors/agents/resume_reports.h"

bool reported_conversation_update(struct reported_conversation *r,
                                  const struct definition *definition, pid_t pid, uint64_t start,
                                  const struct store *store, struct bytes image,
                                  const struct screen_head *head)
{
	AUTO(resume_reports_free) struct resume_reports reports = { 0 };
	uint64_t after = pid == r->pid ? MAX(start, r->offset) : start, before = r->revision;

	r->pid = pid;
	r->offset = head->metadata[SCREEN_RESUME].offset;
	if (r->offset > after)
		resume_reports_read(store, screen_metadata_text(image, head, SCREEN_RESUME), after,
		                    &reports);
	for (size_t i = 0; i < reports.count; i++) {
		const struct resume_report *report = &reports.items[i];
		struct agent_invocation cli = agent_command_parse(&report->argv, NULL);

		if (report->pid != pid ||
		    (report->argv.count && (cli.definition != definition || !*cli.conversation)))
			continue;
		TEXT_SET_LINE(r->id, cli.conversation);
		r->revision++;
	}
	return r->revision != before;
}
