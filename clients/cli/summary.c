#include "clients/cli/summary.h"

#include "proto/lib/utf8.h"
#include "proto/verbs/phase.h"

void summary_terminal(value *record, struct buf *out)
{
	struct bytes id = value_bytes(record, "id");

	utf8_printable(out, (struct bytes){ id.ptr, MIN(id.len, 8) });
	if (!value_get(record, "name"))
		return;
	buf_puts(out, " [");
	utf8_printable(out, value_bytes(record, "name"));
	buf_byte(out, ']');
}

void summary_repository(value *record, struct buf *out)
{
	value *git = value_get(record, "git");

	if (!git)
		return;
	utf8_printable(out, value_bytes(git, "repoName"));
	buf_puts(out, "·");
	utf8_printable(out, value_bytes(git, "branch"));
}

void summary_agent(value *record, struct buf *out)
{
	value *agent = value_get(record, "agent");

	if (!agent)
		return;
	utf8_printable(out, value_is(agent, "kind", "claude-code") ? bytes_of("claude")
	                                                           : value_bytes(agent, "kind"));
	buf_printf(out, " · %s", phase_name(phase_of_state(value_bytes(agent, "state"))));
}
