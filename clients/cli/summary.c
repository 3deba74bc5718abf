#include "clients/cli/summary.h"

#include <inttypes.h>

#include "proto/lib/utf8.h"
#include "proto/verbs/agent_phase.h"

enum { LABEL_SHOWN = 40 };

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

const char *summary_attention(value *record)
{
	return join(value_bytes(value_get(record, "attention"), "reason"), "", bytes_of(""), "");
}

/* What has gone wrong is part of the agent's state, also once the agent has gone. */
const char *summary_agent(value *record)
{
	value *agent = value_get(record, "agent"), *attention = value_get(record, "attention");
	struct bytes kind = agent ? value_bytes(agent, "kind")
	                          : value_bytes(value_get(record, "restoreTarget"), "agent");
	const char *phase = phase_name(phase_of_state(value_bytes(agent, "state")));
	bool has_trouble = attention && !value_is(attention, "reason", "question") &&
	                   !value_is(attention, "reason", "finished");
	AUTO(buf_free) struct buf state = { 0 };

	if (bytes_equal(kind, bytes_of("claude-code")))
		kind = bytes_of("claude");
	buf_printf(&state, "%s%s%s", agent ? phase : "", agent && has_trouble ? " · " : "",
	           has_trouble ? summary_attention(record) : "");
	return state.len ? join(kind, kind.len ? " · " : "", buf_bytes(&state), "") : "";
}

const char *summary_changes(value *changes)
{
	int64_t files = value_int(changes, "files", 0);
	AUTO(freep)
	char *text =
	        xasprintf("%" PRId64 " file%s +%" PRId64 " -%" PRId64, files, files == 1 ? "" : "s",
	                  value_int(changes, "added", 0), value_int(changes, "removed", 0));

	return files ? join(bytes_of(text), "", bytes_of(""), "") : "";
}

const char *summary_choices(value *dialog)
{
	value *choices = value_get(dialog, "choices");
	AUTO(buf_free) struct buf text = { 0 };

	for (size_t i = 0; i < value_count(choices); i++)
		buf_printf(&text, "%s%" PRId64 " %s", i ? " · " : "",
		           value_int(value_at(choices, i), "number", 0),
		           summary_line(value_bytes(value_at(choices, i), "label"), LABEL_SHOWN));
	return join(buf_bytes(&text), "", bytes_of(""), "");
}

const char *summary_obstacle(value *result)
{
	static const char *const TEXTS[][2] = {
		{ "attention", " · held after a failure, until you look or run `kolu seen`" },
		{ "agent", " · waits for its agent" },
		{ "dialog", " · waits for a dialog to be answered" },
		{ "draft", " · waits for a half-written prompt" },
		{ "disk", " · waits for the disk to take writes" },
		{ "turn", " · waits for the turn to end" },
	};

	for (size_t i = 0; i < COUNT(TEXTS); i++)
		if (value_is(result, "waitsFor", TEXTS[i][0]))
			return TEXTS[i][1];
	return "";
}

const char *summary_line(struct bytes text, size_t max_bytes)
{
	const uint8_t *end = memchr(text.ptr, '\n', text.len);
	size_t len =
	        utf8_whole_length(text, MIN(end ? (size_t)(end - text.ptr) : text.len, max_bytes));

	return join((struct bytes){ text.ptr, len }, "", bytes_of(""), len < text.len ? "…" : "");
}

size_t summary_count_parked(value *records)
{
	size_t count = 0;

	for (size_t i = 0; i < value_count(records); i++)
		count += value_is(value_at(records, i), "state", "parked");
	return count;
}
