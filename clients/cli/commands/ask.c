/* `kolu ask`. */
#include <inttypes.h>

#include "clients/cli/input_text.h"
#include "clients/cli/summary.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/lib/id.h"

enum {
	EXIT_BLOCKED = 4,
	EXIT_UNCONFIRMED = 5,
	EXIT_FAILED = 6,
	/* padi finishes a submission that it has begun, even past the timeout. */
	SUBMITTING_MS = 60000,
};

static int status_of(value *answer)
{
	if (value_is(answer, "result", "failed") || value_is(answer, "result", "interrupted"))
		return EXIT_FAILED;
	return value_is(answer, "result", "answered") || value_is(answer, "result", "queued") ? 0
	       : value_is(answer, "result", "blocked") ? EXIT_BLOCKED
	       : value_is(answer, "result", "timeout") ? EXIT_TIMEOUT
	       : value_is(answer, "result", "gone")    ? EXIT_GONE
	                                               : EXIT_UNCONFIRMED;
}

static void warn_unconfirmed(const struct invocation *in, const char *reason)
{
	output_complaint("unconfirmed: %s; look with `%s snapshot` before you ask again", reason,
	                 endpoint_kolu(&in->endpoint));
}

static void report(const struct invocation *in, value *answer)
{
	AUTO(freep) char *reason = rpc_message(&in->padi, answer, "reason");
	const char *kolu = endpoint_kolu(&in->endpoint);
	const char *id = result_id(answer), *submitted = value_bool(answer, "submitted")
	                                                         ? "the prompt was submitted"
	                                                         : "the prompt was not submitted";
	int64_t ms = value_int(answer, "elapsedMs", 0);
	value *dialog = value_get(answer, "dialog");
	AUTO(freep) char *changes = xstrdup(summary_changes(value_get(answer, "changes")));

	if (value_is(answer, "result", "queued")) {
		AUTO(freep) char *ticket = xasprintf("%" PRId64, value_int(answer, "ticket", 0));

		output_line(bytes_of(ticket));
		output_trailer(in, "queued for %.8s%s", id, summary_obstacle(answer));
		return;
	}
	switch (status_of(answer)) {
	case 0:
		output_message(value_bytes(answer, "reply"));
		output_trailer(in, "%.8s answered after %" PRId64 " ms%s%s%s", id, ms,
		               value_is(answer, "source", "screen") ? " · from the screen" : "",
		               *changes ? " · " : "", changes);
		break;
	case EXIT_FAILED:
		output_complaint(
		        "turn %" PRId64 " of %.8s %s%s%s", value_int(answer, "turn", 0), id,
		        value_is(answer, "result", "failed") ? "failed" : "was interrupted",
		        reason ? ": " : "", reason ? reason : "");
		break;
	case EXIT_BLOCKED:
		output_message(value_bytes(answer, "question"));
		if (value_count(value_get(dialog, "choices")))
			output_trailer(in, "%s", summary_choices(dialog));
		output_complaint("the agent in %.8s awaits an answer, and %s; answer with "
		                 "`%s answer %.8s CHOICE` or `%s attach`",
		                 id, submitted, kolu, id, kolu);
		break;
	case EXIT_TIMEOUT:
		output_complaint("timed out after %" PRId64
		                 " ms, and %s; `%s %s %.8s` shows what it is doing",
		                 ms, submitted, kolu,
		                 value_bool(answer, "submitted") ? "turns" : "explain", id);
		break;
	case EXIT_GONE:
		output_complaint("the agent in %.8s has gone%s%s%s; %s", id, reason ? " (" : "",
		                 reason ? reason : "", reason ? ")" : "", submitted);
		break;
	default:
		warn_unconfirmed(in, reason ? reason : "no reason was given");
	}
}

static int report_failure(const struct invocation *in, value *id, int64_t began_ms,
                          const struct error *err)
{
	AUTO(pack_free) struct pack json = { 0 };

	if (!input_text_may_be_sent(err) && err->kind != ERR_UNCONFIRMED &&
	    !(in->padi.repeated && err->kind == ERR_UNKNOWN_TERMINAL))
		return -1;
	pack_value(&json, "id", id);
	pack_str(&json, "result", "unconfirmed");
	pack_bool(&json, "submitted", true); /* false would invite a second try */
	pack_int(&json, "elapsedMs", clock_now_ms() - began_ms);
	pack_str(&json, "reason", err->message);
	if (flag_value(in, "json"))
		output_json_pack(&json);
	warn_unconfirmed(in, err->message);
	return EXIT_UNCONFIRMED;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message terminal = { 0 }, reply = { 0 };
	int64_t timeout_ms = 0, began_ms = clock_now_ms();

	if (!input_text_sources(in))
		return FAIL(err, ERR_USAGE,
		            "ask takes a terminal and then a prompt, and got only '%.80s'; use "
		            "`%s ask ID TEXT`, with an ID from `%s ls`",
		            in->words.items[0], endpoint_kolu(&in->endpoint),
		            endpoint_kolu(&in->endpoint));
	if (flag_value(in, "no-wait") && flag_value(in, "timeout"))
		return FAIL(err, ERR_USAGE, "--no-wait returns at once, so it takes no --timeout");
	if (flag_duration(in, "timeout", 1, &timeout_ms, err) < 0 ||
	    input_text_pack(in, &args, err) < 0)
		return -1;
	/* Resolve the id first, so that a retry reaches the same terminal even after a rename. */
	if (rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0)
		return -1;
	pack_value(&args, "id", value_get(terminal.body, "id"));
	pack_int(&args, "token", id_new_token());
	pack_bool(&args, "queue", flag_value(in, "no-wait"));
	if (timeout_ms)
		pack_int(&args, "timeoutMs", timeout_ms);
	if (rpc_call(&in->padi, VERB_ASK, &args,
	             timeout_ms ? timeout_ms + SUBMITTING_MS : RPC_FOREVER, &reply, err) < 0)
		return report_failure(in, value_get(terminal.body, "id"), began_ms, err);
	if (flag_value(in, "json"))
		output_json(reply.body);
	else
		report(in, reply.body);
	return status_of(reply.body);
}

COMMAND(ask, GROUP_AGENTS, 10) = {
	.words = { "ID [TEXT...]", .min = 1, .max = WORDS_ANY },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Prompt an agent, wait for that turn, and print its reply",
	.details = "The prompt comes from the words, --file or piped stdin. A working agent "
	           "finishes first.\n"
	           "Exits 0 with the reply, 2 on the timeout, 3 if the agent ends, 4 with the "
	           "question if\n"
	           "it is blocked, 5 if it cannot be told whether a turn began, and 6 if the turn "
	           "failed or\n"
	           "was interrupted.",
	.example = "kolu ask worker 'Why does the parser test fail?'",
	.flags = FLAGS({ "file", "FILE", "take the prompt from this file", false },
	               { "no-wait", NULL, "queue the prompt, and print its ticket", false },
	               TIMEOUT_FLAG, JSON_FLAG),
	.run = run,
};
