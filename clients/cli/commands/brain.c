/* `kolu brain`. */
#include <inttypes.h>
#include <time.h>

#include "clients/common/output.h"
#include "proto/advice/never_send.h"
#include "proto/lib/id.h"
#include "proto/lib/utf8.h"
#include "proto/wire/json.h"

static void flush_line(struct buf *line)
{
	AUTO(buf_free) struct buf shown = { 0 };

	utf8_printable(&shown, buf_bytes(line));
	output_line(buf_bytes(&shown));
	line->len = 0;
}

static void add_field(struct buf *line, const char *before, value *map, const char *key)
{
	struct bytes text = value_bytes(map, key);

	buf_printf(line, "%s%.*s", text.len ? before : "", (int)text.len, (const char *)text.ptr);
}

/* The keys are escaped to ASCII, so that none can be invisible or look like another. */
static void add_keys(struct buf *line, value *map)
{
	AUTO(json_decrefp) json_t *keys = json_from_text(value_bytes(map, "keys"));
	AUTO(freep) char *text = json_dumps(keys, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

	buf_puts(line, value_get(map, "keys") ? " " : "");
	for (const char *c = text; value_get(map, "keys") && c && *c; c++)
		buf_printf(line, *c == 0x7f ? "\\u007F" : "%c", *c);
}

static void print_opinion(value *opinion)
{
	AUTO(buf_free) struct buf line = { 0 };

	add_field(&line, "    ", opinion, "role");
	add_field(&line, ": ", opinion, "action");
	add_keys(&line, opinion);
	add_field(&line, " · ", opinion, "risk");
	add_field(&line, " · ", opinion, "why");
	add_field(&line, ": no answer: ", opinion, "error");
	flush_line(&line);
}

static void print_reading(value *r)
{
	AUTO(buf_free) struct buf line = { 0 };
	value *lenses = value_get(r, "lenses");

	buf_printf(&line, "%" PRId64 "%s", value_int(r, "number", 0),
	           value_bool(r, "dissent") ? "  ** DISSENT **" : "");
	add_field(&line, "  ", r, "action");
	add_keys(&line, r);
	add_field(&line, " · risk ", r, "risk");
	buf_puts(&line, value_bool(r, "needsHuman") ? " · NEEDS HUMAN" : "");
	add_field(&line, " · ", r, "state");
	flush_line(&line);
	add_field(&line, "  ", r, "why");
	flush_line(&line);
	bool was_asked = value_bool(r, "quorum") || !value_is(r, "state", "refused");
	if (!was_asked || (value_is(r, "state", "stale") && !value_bool(r, "needsHuman")))
		return;
	for (size_t i = 0; i < value_count(lenses); i++)
		print_opinion(value_at(lenses, i));
	print_opinion(value_get(r, "arbiter"));
}

static void print_event(value *event)
{
	AUTO(buf_free) struct buf line = { 0 };
	time_t at = value_int(event, "at", 0) / 1000;
	struct bytes id = value_bytes(event, "id");
	struct tm local = { 0 };
	char when[32] = "";

	localtime_r(&at, &local);
	strftime(when, sizeof when, "%F %T", &local);
	buf_printf(&line, "%s  %.*s", when, (int)MIN(id.len, 8), (const char *)id.ptr);
	add_field(&line, "  ", event, "text");
	add_keys(&line, event);
	flush_line(&line);
}

static void print_list(const struct invocation *in, value *list, void (*each)(value *),
                       const char *none)
{
	if (flag_value(in, "json")) {
		output_json(list);
		return;
	}
	for (size_t i = 0; i < value_count(list); i++)
		each(value_at(list, i));
	if (!value_count(list))
		output_line(bytes_of(none));
}

static void print_state(const struct invocation *in, value *brain, bool as_data)
{
	AUTO(freep) char *warning = rpc_message(&in->padi, brain, "warning");
	AUTO(buf_free) struct buf line = { 0 };

	if (value_bool(brain, "armed"))
		buf_printf(&line, "ARMED, for up to %" PRId64 " sends a minute",
		           value_int(brain, "sendsPerMinute", 0));
	else
		buf_puts(&line, value_get(brain, "goal") ? "advising" : "off");
	add_field(&line, " · ", brain, "goal");
	buf_printf(&line, " · %" PRId64 " tokens here, %" PRId64 " of %" PRId64 " today",
	           value_int(brain, "tokens", 0), value_int(brain, "tokensToday", 0),
	           value_int(brain, "dailyTokens", 0));
	if (as_data)
		flush_line(&line);
	else
		output_trailer(in, "%s", buf_str(&line));
	if (warning)
		output_complaint("warning: %s", warning);
	output_warning(in, brain, "problem");
}

static const struct subcommand {
	const char *name;
	enum verb_id verb;
	size_t min_words, max_words;
} SUBCOMMANDS[] = {
	{ "watch", VERB_BRAIN_WATCH, 2, 2 },    { "off", VERB_BRAIN_OFF, 2, 2 },
	{ "readings", VERB_BRAIN_STATE, 2, 2 }, { "status", VERB_BRAIN_STATE, 2, 2 },
	{ "arm", VERB_BRAIN_ARM, 2, 2 },        { "disarm", VERB_BRAIN_DISARM, 2, 2 },
	{ "accept", VERB_BRAIN_ACCEPT, 3, 3 },  { "log", VERB_BRAIN_LOG, 1, 2 },
};

static const struct subcommand *find_subcommand(const struct invocation *in)
{
	for (const struct subcommand *s = SUBCOMMANDS; s < SUBCOMMANDS + COUNT(SUBCOMMANDS); s++)
		if (streq(in->words.items[0], s->name) && in->words.count >= s->min_words &&
		    in->words.count <= s->max_words &&
		    (!flag_value(in, "goal") || s->verb == VERB_BRAIN_WATCH) &&
		    (!flag_value(in, "limit") || s->verb == VERB_BRAIN_LOG))
			return s;
	return NULL;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	const struct subcommand *sub = find_subcommand(in);
	int64_t number;

	if (streq(in->words.items[0], "never-send") && in->words.count == 1) {
		output_write(bytes_of(never_send_default));
		return 0;
	}
	if (!sub)
		return FAIL(
		        err, ERR_USAGE,
		        "usage: %s brain watch ID [--goal TEXT] | accept ID NUMBER | readings ID "
		        "| status ID | arm ID | disarm ID | off ID | log [ID] | never-send",
		        endpoint_kolu(&in->endpoint));
	if (sub->verb == VERB_BRAIN_ACCEPT) {
		if (parse_number(in->words.items[2], "a reading's number", 1, INT32_MAX, &number,
		                 err) < 0)
			return -1;
		pack_int(&args, "number", number);
		pack_int(&args, "token", id_new_token());
	}
	pack_str(&args, "id", in->words.items[1]);
	pack_str(&args, "goal", flag_value(in, "goal"));
	if (flag_pack_number(in, "limit", 1, 10000, &args, "limit", err) < 0 ||
	    rpc_call(&in->padi, sub->verb, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;

	if (sub->verb == VERB_BRAIN_LOG) {
		print_list(in, value_get(reply.body, "events"), print_event, "no events.");
		return 0;
	}
	if (streq(sub->name, "readings"))
		print_list(in, value_get(reply.body, "readings"), print_reading, "no readings.");
	else if (flag_value(in, "json"))
		output_json(reply.body);
	if (sub->verb == VERB_BRAIN_ACCEPT)
		output_trailer(in, "sent reading %s", in->words.items[2]);
	else
		print_state(in, reply.body, streq(sub->name, "status") && !flag_value(in, "json"));
	return 0;
}

COMMAND(brain, GROUP_AGENTS, 90) = {
	.words = { "ACTION [ID] [NUMBER]", .min = 1, .max = 3 },
	.summary = "Get advice on a terminal from a committee of models that cannot type",
	.details =
	        "watch ID --goal TEXT    start advice; without --goal, read the screen again\n"
	        "readings ID, status ID  what it advises; its goal, arming and tokens\n"
	        "accept ID NUMBER        send that reading, if the screen is still the same\n"
	        "arm ID, disarm ID       send unanimous, low-risk readings until a person types\n"
	        "off ID                  end the advice\n"
	        "log [ID]                the audit\n"
	        "never-send              print the list that kolu ships, to start your own from",
	.example = "kolu brain watch deploy --goal 'finish the package upgrade'",
	.flags = FLAGS({ "goal", "TEXT", "what the terminal is for", false },
	               { "limit", "N", "the last N events of the log (default 200)", false },
	               JSON_FLAG),
	.run = run,
};
