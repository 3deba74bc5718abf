#include "padi/sensors/agents/status.h"

static struct bytes take_until(struct bytes *in, char separator)
{
	const uint8_t *end = memchr(in->ptr, separator, in->len);
	struct bytes part = { in->ptr, end ? (size_t)(end - in->ptr) : in->len };

	*in = bytes_skip(*in, part.len + (end != NULL));
	return part;
}

/* In "a=1:b=2"; empty if there is no such key. */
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

/* The message, else the title. Both are in base 64. */
static void decode_words(struct bytes report, char *out, size_t size)
{
	static const char DIGITS[64] =
	        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct bytes in = field(report, field(report, "msg").len ? "msg" : "title");
	AUTO(buf_free) struct buf text = { 0 };
	unsigned bits = 0, count = 0;

	for (size_t i = 0; i < in.len; i++) {
		const char *digit = memchr(DIGITS, in.ptr[i], sizeof DIGITS);

		if (!digit)
			break;
		bits = (bits & 0xff) << 6 | (unsigned)(digit - DIGITS);
		if ((count += 6) >= 8)
			buf_byte(&text, (uint8_t)(bits >> (count -= 8)));
	}
	line_set(out, size, buf_bytes(&text));
}

static int percent_of(struct bytes report)
{
	char digits[8], *end;

	line_set(digits, sizeof digits, field(report, "progress"));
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

/* The report that ranks highest speaks for all. */
enum rank { SILENT, PART_AT_REST, AT_REST, PART_WORKING, WORKING, BLOCKED };

static enum rank rank_of(struct bytes report)
{
	bool part = field(report, "id").len;

	if (field_is(report, "state", "blocked"))
		return BLOCKED;
	if (field_is(report, "state", "working"))
		return part ? PART_WORKING : WORKING;
	if (field_is(report, "state", "idle") || field_is(report, "state", "done") ||
	    field_is(report, "state", "error"))
		return part ? PART_AT_REST : AT_REST;
	return SILENT;
}

static void read_question(struct bytes report, struct sign *out)
{
	decode_words(report, out->question, sizeof out->question);
	if (!*out->question && field_is(report, "kind", "auth"))
		LINE_SET(out->question, "sign in");
}

void status_read(struct bytes reports, struct bytes leftovers, struct status *out)
{
	struct bytes app = bytes_of(""), chosen = app, latest = app;
	enum rank best = SILENT;
	bool root_rests = false;

	*out = (struct status){ .percent = -1 };
	for (struct bytes in = reports; in.len;) {
		latest = take_until(&in, '\n');
		if (field(latest, "app").len &&
		    (!in.len || !has_line(leftovers, latest) || !field(latest, "id").len))
			app = field(latest, "app");
	}
	for (struct bytes in = reports; in.len;) {
		struct bytes report = take_until(&in, '\n'), own_app = field(report, "app");
		bool part = field(report, "id").len;
		enum rank rank = rank_of(report);

		if ((part && in.len && has_line(leftovers, report)) ||
		    (own_app.len && !bytes_equal(own_app, app) && has_line(leftovers, report)))
			continue;
		if (rank == AT_REST || rank == WORKING || (rank == BLOCKED && !part))
			line_set(out->app, sizeof out->app, own_app);
		root_rests |= rank == AT_REST;
		if (rank >= best) {
			best = rank;
			chosen = report;
		}
	}
	if (best == SILENT)
		return;
	if (!*out->app)
		line_set(out->app, sizeof out->app, app);
	out->percent = percent_of(chosen);
	out->sign.of_a_turn = rank_of(latest) != SILENT && !field_is(latest, "state", "idle") &&
	                      (!field(latest, "id").len || best != AT_REST);
	if (best == BLOCKED) {
		out->sign.state = AGENT_AWAITING_USER;
		read_question(chosen, &out->sign);
		return;
	}
	decode_words(chosen, out->summary, sizeof out->summary);
	out->sign.state = best <= AT_REST                      ? AGENT_WAITING
	                  : best == PART_WORKING && root_rests ? AGENT_RUNNING_BACKGROUND
	                                                       : AGENT_THINKING;
}
