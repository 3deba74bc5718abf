/* `kolu refresh`. */
#include "clients/cli/summary.h"
#include "clients/common/output.h"

static const char *describe_wait(value *entry)
{
	static const char *const TEXTS[][2] = {
		{ "dialog", "a dialog or a menu to be closed" },
		{ "draft", "a half-written prompt to be sent or cleared" },
		{ "background", "its background work to end" },
		{ "agent", "its agent to be ready" },
	};

	for (size_t i = 0; i < COUNT(TEXTS); i++)
		if (value_is(entry, "waitsFor", TEXTS[i][0]))
			return TEXTS[i][1];
	return "its turn to end";
}

static void on_waiting(void *in, value *entry)
{
	output_trailer(in, "%s waits for %s", summary_terminal(entry), describe_wait(entry));
}

static void report_losses(value *entry)
{
	struct bytes unsent = value_bytes(entry, "unsent");
	AUTO(strv_free) struct strv names = { 0 };
	AUTO(buf_free) struct buf list = { 0 };

	if (unsent.len)
		output_complaint(
		        "%s: these keys were typed meanwhile, and were not delivered: %.*s",
		        summary_terminal(entry), (int)unsent.len, unsent.ptr);
	value_strv(entry, "lostVariables", &names);
	for (size_t i = 0; i < names.count; i++)
		buf_printf(&list, "%s%s", i ? ", " : "", names.items[i]);
	if (names.count)
		output_complaint("%s now runs without %s, which its shell does not export",
		                 summary_terminal(entry), buf_str(&list));
}

/* Returns the exit status that this entry asks for. */
static int report(struct invocation *in, value *entry)
{
	AUTO(freep) char *reason = rpc_message(&in->padi, entry, "reason");
	bool is_late = value_is(entry, "result", "timeout");

	if (value_is(entry, "result", "refreshed")) {
		if (!flag_value(in, "json"))
			output_line(value_bytes(entry, "id"));
		output_trailer(in, "refreshed %s", summary_terminal(entry));
	} else if (is_late) {
		output_complaint("%s was not refreshed: timed out waiting for %s",
		                 summary_terminal(entry), describe_wait(entry));
	} else if (reason) {
		output_complaint("%s%s: %s", summary_terminal(entry),
		                 value_is(entry, "result", "refused") ? " is left as it is" : "",
		                 reason);
	}
	report_losses(entry);
	return is_late ? EXIT_TIMEOUT : reason != NULL;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	int64_t timeout_ms = 0;
	size_t current = 0;
	int status = 0;

	if (flag_duration(in, "timeout", 1, &timeout_ms, err) < 0)
		return -1;
	if (timeout_ms)
		pack_int(&args, "timeoutMs", timeout_ms);
	if (in->words.count)
		pack_strv(&args, "ids", &in->words);
	pack_bool(&args, "force", flag_value(in, "force"));
	pack_bool(&args, "progress", true);
	in->padi.stream = (struct rpc_stream){ .on_notification = on_waiting, .context = in };
	if (rpc_call(&in->padi, VERB_REFRESH, &args, RPC_FOREVER, &reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply.body);
	value *agents = value_get(reply.body, "agents");

	for (size_t i = 0; i < value_count(agents); i++) {
		int own = report(in, value_at(agents, i));

		status = status == 1 || !own ? status : own;
		current += value_is(value_at(agents, i), "result", "current");
	}
	if (!value_count(agents))
		output_trailer(in, "no agents are running");
	else if (current)
		output_trailer(in, "%zu %s up to date", current,
		               current == 1 ? "agent is" : "agents are");
	return status;
}

COMMAND(refresh, GROUP_RESTORE, 40) = {
	.words = { "[ID...]", .max = WORDS_ANY },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Restart the agents whose programs have been updated, and print their ids",
	.details =
	        "Each is restarted on its conversation, in its terminal, once it is between turns\n"
	        "with no draft and no background work. Exits 1 if one cannot be resumed, which is\n"
	        "then left running, and 2 on the timeout.",
	.example = "kolu refresh --timeout 10m",
	.flags = FLAGS({ "force", NULL, "also those whose programs have not changed", false },
	               TIMEOUT_FLAG, JSON_FLAG),
	.run = run,
};
