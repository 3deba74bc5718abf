#include "clients/cli/summary.h"

#include <inttypes.h>

#include "proto/lib/utf8.h"
#include "proto/verbs/agent_phase.h"

static const char *join(struct bytes first, const char *between, struct bytes second,
                        const char *end)
{
	static struct buf text;

	text.len = 0;
	utf8_printable(&text, first);
	buf_puts(&text, between);
	utf8_printable(&text, second);
	buf_puts(&text, end);
	return buf_str(&text);
}

const char *summary_terminal(value *record)
{
	struct bytes id = value_bytes(record, "id"), name = value_bytes(record, "name");

	id.len = MIN(id.len, 8);
	return join(id, name.len ? " [" : "", name, name.len ? "]" : "");
}

const char *summary_repository(value *record)
{
	value *git = value_get(record, "git");

	return git ? join(value_bytes(git, "repoName"), "·", value_bytes(git, "branch"), "") : "";
}

const char *summary_pull_request(value *record)
{
	value *request = value_get(value_get(record, "pr"), "value");
	AUTO(freep) char *number = xasprintf("#%" PRId64, value_int(request, "number", 0));
	const char *checks = value_is(request, "checks", "pass")      ? " ✓"
	                     : value_is(request, "checks", "fail")    ? " ✗"
	                     : value_is(request, "checks", "pending") ? " ·"
	                                                              : "";

	return request ? join(bytes_of(number), " ", value_bytes(request, "state"), checks) : "";
}

const char *summary_agent(value *record)
{
	value *agent = value_get(record, "agent");
	struct bytes kind = value_is(agent, "kind", "claude-code") ? bytes_of("claude")
	                                                           : value_bytes(agent, "kind");
	const char *phase = phase_name(phase_of_state(value_bytes(agent, "state")));

	return agent ? join(kind, " · ", bytes_of(phase), "") : "";
}
