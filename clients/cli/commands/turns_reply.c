/* `kolu turns` and `kolu reply`. */
#include <inttypes.h>

#include "clients/cli/seen.h"
#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

enum { BYTES_MAX = 128 * MIB, PROMPT_SHOWN = 60 };

static int read_turns(struct invocation *in, struct pack *args, struct message *reply,
                      struct error *err)
{
	pack_exact(args, "id", in->words.items[0]);
	pack_int(args, "maxBytes", BYTES_MAX);
	if (rpc_call(&in->padi, VERB_TURNS, args, RPC_ANSWER_MS, reply, err) < 0)
		return -1;
	value *unread = value_get(reply->body, "unread");

	for (size_t i = 0; i < value_count(unread); i++) {
		AUTO(freep) char *why = value_strdup(value_at(unread, i), NULL);

		output_complaint("a turn is left out: %s", why ? why : "");
	}
	return 0;
}

static void add_number(struct table *table, value *number)
{
	AUTO(freep) char *text = xasprintf("%" PRId64, value_int(number, NULL, 0));

	table_add(table, bytes_of(number ? text : ""));
}

static void add_duration(struct table *table, int64_t ms)
{
	AUTO(buf_free) struct buf text = { 0 };

	duration_format(MAX(ms, 0), &text);
	table_add(table, buf_bytes(&text));
}

static void add_row(struct table *table, value *turn)
{
	int64_t now = clock_epoch_ms(), started_at = value_int(turn, "startedAt", now);
	value *changes = value_get(turn, "changes");

	add_number(table, value_get(turn, "number"));
	add_duration(table, now - started_at);
	add_duration(table, value_int(turn, "endedAt", now) - started_at);
	table_add(table, value_bytes(turn, "by"));
	table_add(table, value_bytes(turn, "outcome"));
	add_number(table, value_get(turn, "tokens"));
	table_add(table, bytes_of(!*summary_changes(changes) && value_get(changes, "skipped")
	                                  ? "left out"
	                                  : summary_changes(changes)));
	table_add(table, bytes_of(summary_line(value_bytes(turn, "prompt"), PROMPT_SHOWN)));
}

static int run_turns(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(table_free)
	struct table table = table_new(
	        WORDS("TURN", "AGO", "TOOK", "BY", "OUTCOME", "TOKENS", "CHANGES", "PROMPT"));

	if (flag_pack_number(in, "last", 1, INT32_MAX, &args, "last", err) < 0 ||
	    flag_pack_number(in, "before", 1, INT32_MAX, &args, "before", err) < 0 ||
	    read_turns(in, &args, &reply, err) < 0)
		return -1;
	value *turns = value_get(reply.body, "turns");

	for (size_t i = 0; i < value_count(turns); i++)
		add_row(&table, value_at(turns, i));
	if (flag_value(in, "json"))
		output_json(turns);
	else if (value_count(turns))
		table_print(&table);
	else
		output_trailer(in, "%.8s has had no turn%s", result_id(reply.body),
		               flag_value(in, "before") ? " before that" : "");
	if (value_bool(reply.body, "truncated") && !flag_value(in, "last"))
		output_complaint("only the newest turns fit; --before N shows earlier ones");
	if (value_get(reply.body, "lost") && !value_bool(reply.body, "truncated"))
		output_complaint("%" PRId64
		                 " turns are no longer kept; `[turns] max_per_terminal` sets "
		                 "how much is",
		                 value_int(reply.body, "lost", 0));
	if (value_get(reply.body, "queued"))
		output_trailer(in, "%" PRId64 " queued; `%s queue %.8s` lists them",
		               value_int(reply.body, "queued", 0), endpoint_kolu(&in->endpoint),
		               result_id(reply.body));
	return 0;
}

COMMAND(turns, GROUP_AGENTS, 12) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "List what an agent was asked, how each turn ended, and what it changed",
	.details = "Turns are numbered from 1 for the terminal's life, whoever typed them. With\n"
	           "--json each has its whole prompt and reply.",
	.example = "kolu turns worker --last 5",
	.flags = FLAGS({ "last", "N", "only the newest N", false },
	               { "before", "N", "only those before turn N", false }, JSON_FLAG),
	.run = run_turns,
};

static void print_reply(const struct invocation *in, value *turn)
{
	AUTO(freep)
	char *outcome = value_strdup(turn, "outcome"), *why = value_strdup(turn, "error");

	output_message(value_bytes(turn, "reply"));
	output_trailer(in, "turn %" PRId64 " · %s%s%s%s%s", value_int(turn, "number", 0),
	               outcome ? outcome : "", why ? ": " : "", why ? why : "",
	               value_bool(turn, "unsaved") ? " · `[history] save` was off"
	               : value_get(turn, "reply")  ? ""
	                                           : " · no reply",
	               value_bool(turn, "truncated") ? " · its start is missing" : "");
}

/* Reading the reply is seeing that the agent has finished. A failure to say so does not matter. */
static void mark_finish_seen(struct invocation *in, value *result, value *turn)
{
	AUTO(freep) char *id = xstrdup(result_id(result));
	AUTO(message_free) struct message record = { 0 };
	struct error ignored;

	if (rpc_call_on(&in->padi, VERB_GET, id, &record, &ignored) < 0)
		return;
	value *attention = value_get(record.body, "attention");

	if (value_is(attention, "reason", "finished") &&
	    value_int(attention, "since", 0) <= value_int(turn, "endedAt", 0))
		seen_mark(&in->padi, id, &ignored);
}

static int run_reply(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	const char *ticket = flag_value(in, "ticket");

	if (ticket && flag_value(in, "turn"))
		return FAIL(err, ERR_USAGE, "give --turn or --ticket, not both");
	pack_int(&args, "last", 1);
	pack_bool(&args, "ended", !ticket);
	if (flag_pack_number(in, "turn", 1, INT32_MAX, &args, "turn", err) < 0 ||
	    flag_pack_number(in, "ticket", 1, INT32_MAX, &args, "ticket", err) < 0 ||
	    read_turns(in, &args, &reply, err) < 0)
		return -1;
	value *turn = value_at(value_get(reply.body, "turns"), 0);

	if (!turn && ticket)
		return FAIL(err, ERR_UNKNOWN_TURN,
		            "no turn has the prompt with ticket %s: it still waits (see `%s queue "
		            "%.8s`), was cancelled, or was a command that begins no turn",
		            ticket, endpoint_kolu(&in->endpoint), result_id(reply.body));
	if (!turn)
		return FAIL(err, ERR_UNKNOWN_TURN, "no turn has ended in terminal %.8s",
		            result_id(reply.body));
	mark_finish_seen(in, reply.body, turn);
	if (flag_value(in, "json"))
		output_json(turn);
	else
		print_reply(in, turn);
	return 0;
}

COMMAND(reply, GROUP_AGENTS, 13) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print all that an agent said in one turn",
	.details = "By default that is the last turn to end. Its outcome goes to stderr,\n"
	           "and the exit status is 0 whatever that was.",
	.example = "kolu reply worker --turn 3",
	.flags = FLAGS({ "turn", "N", "that turn", false },
	               { "ticket", "T", "the turn of that queued prompt", false }, JSON_FLAG),
	.run = run_reply,
};
