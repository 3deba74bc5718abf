#include "padi/sensors/agents/osc7501.h"

#include "proto/lib/base64.h"

static struct bytes take_until(struct bytes *in, char separator)
{
	const uint8_t *end = memchr(in->ptr, separator, in->len);
	struct bytes part = { in->ptr, end ? (size_t)(end - in->ptr) : in->len };

	*in = bytes_skip(*in, part.len + (end != NULL));
	return part;
}

/* The value of a key in "a=1:b=2"; empty if the key is absent. */
static struct bytes field(struct bytes report, const char *key)
{
	while (report.len) {
		struct bytes pair = take_until(&report, ':');

		if (bytes_equal(take_until(&pair, '='), bytes_of(key)))
			return pair;
	}
	return report;
}

static bool field_is(struct bytes report, const char *key, const char *text)
{
	return bytes_equal(field(report, key), bytes_of(text));
}

/* Decode the report's msg, or else its title, from base64. */
static void decode_message(struct bytes report, char *out, size_t size)
{
	struct bytes in = field(report, field(report, "msg").len ? "msg" : "title");
	AUTO(buf_free) struct buf text = { 0 };

	base64_decode(in, &text);
	text_set_line(out, size, buf_bytes(&text));
}

static int percent_of(struct bytes report)
{
	char digits[8], *end;

	text_set_line(digits, sizeof digits, field(report, "progress"));
	long percent = strtol(digits, &end, 10);
	return *digits && !*end && percent >= 0 && percent <= 100 ? (int)percent : -1;
}

static bool has_line(struct bytes lines, struct bytes line)
{
	while (lines.len)
		if (bytes_equal(take_until(&lines, '\n'), line))
			return true;
	return false;
}

/* The report with the highest rank decides the state. A subtask's report is one that has an id. */
enum rank { NO_STATE, SUBTASK_IDLE, IDLE, SUBTASK_WORKING, WORKING, BLOCKED };

static enum rank rank_of(struct bytes report)
{
	bool subtask = field(report, "id").len;

	if (field_is(report, "state", "blocked"))
		return BLOCKED;
	if (field_is(report, "state", "working"))
		return subtask ? SUBTASK_WORKING : WORKING;
	if (field_is(report, "state", "idle") || field_is(report, "state", "done") ||
	    field_is(report, "state", "error"))
		return subtask ? SUBTASK_IDLE : IDLE;
	return NO_STATE;
}

void osc7501_parse(struct bytes reports, struct bytes stale, struct osc7501_status *out)
{
	struct bytes app = bytes_of(""), chosen = app, latest = app;
	enum rank best = NO_STATE;
	bool main_is_idle = false, has_teammate = false, has_subagent = false;

	*out = (struct osc7501_status){ .percent = -1 };
	/* First find the name of the current program, to tell its reports from stale ones. */
	for (struct bytes in = reports; in.len;) {
		latest = take_until(&in, '\n');
		if (field(latest, "app").len &&
		    (!in.len || !has_line(stale, latest) || !field(latest, "id").len))
			app = field(latest, "app");
	}
	for (struct bytes in = reports; in.len;) {
		struct bytes report = take_until(&in, '\n'), own_app = field(report, "app");
		bool subtask = field(report, "id").len;
		enum rank rank = rank_of(report);

		if ((subtask && in.len && has_line(stale, report)) ||
		    (own_app.len && !bytes_equal(own_app, app) && has_line(stale, report)))
			continue;
		if (rank == IDLE || rank == WORKING || (rank == BLOCKED && !subtask))
			text_set_line(out->app, sizeof out->app, own_app);
		main_is_idle |= rank == IDLE;
		out->report.background += rank == SUBTASK_WORKING;
		/* Claude Code's ids start with t for a teammate, and with b for a shell. */
		if (rank == SUBTASK_WORKING && *field(report, "id").ptr != 'b')
			*(*field(report, "id").ptr == 't' ? &has_teammate : &has_subagent) = true;
		if (rank >= best) {
			best = rank;
			chosen = report;
		}
	}
	if (best == NO_STATE)
		return;
	if (!*out->app)
		text_set_line(out->app, sizeof out->app, app);
	out->has_only_teammates = has_teammate && !has_subagent && streq(out->app, "claude-code");
	out->percent = percent_of(chosen);
	out->report.implies_turn = rank_of(latest) != NO_STATE &&
	                           !field_is(latest, "state", "idle") &&
	                           (!field(latest, "id").len || best != IDLE);
	if (best == BLOCKED) {
		out->report.state = AGENT_AWAITING_USER;
		decode_message(chosen, out->report.question, sizeof out->report.question);
		if (!*out->report.question && field_is(chosen, "kind", "auth"))
			TEXT_SET_LINE(out->report.question, "sign in");
		return;
	}
	decode_message(chosen, out->summary, sizeof out->summary);
	if (best == IDLE)
		out->report.outcome = field_is(chosen, "state", "done")    ? OUTCOME_DONE
		                      : field_is(chosen, "state", "error") ? OUTCOME_FAILED
		                                                           : OUTCOME_RUNNING;
	out->report.state = best <= IDLE                              ? AGENT_WAITING
	                    : best == SUBTASK_WORKING && main_is_idle ? AGENT_RUNNING_BACKGROUND
	                                                              : AGENT_THINKING;
}
