/* `kolu sleep`, `wake` and `restore`. */
#include "clients/cli/summary.h"
#include "clients/common/output.h"

static void print_asleep(const struct invocation *in, value *terminal)
{
	AUTO(freep) char *command = value_strdup(value_get(terminal, "restoreTarget"), "command");
	AUTO(freep) char *notice = rpc_message(&in->padi, terminal, "notice");

	if (command && notice)
		output_complaint("%s: %s", summary_terminal(terminal), notice);
	output_trailer(in, "%.8s sleeps · wake %s%.200s", result_id(terminal),
	               command ? "runs " : "gives a shell", command ? command : "");
}

static void report_woken(const struct invocation *in, value *terminal)
{
	AUTO(freep) char *command = value_strdup(value_get(terminal, "restoreTarget"), "command");
	AUTO(freep) char *notice = rpc_message(&in->padi, terminal, "notice");

	if (notice)
		output_complaint("%s: %s", summary_terminal(terminal), notice);
	output_trailer(in, "%s is awake · %.200s", summary_terminal(terminal),
	               command ? command : "a shell");
}

/* Call a verb that starts terminals, for the terminal id if that is not NULL. */
static int call_to_start(struct invocation *in, enum verb_id verb, const char *id,
                         struct message *reply, struct error *err)
{
	AUTO(caller_free) struct caller caller = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	if (rpc_caller(&in->padi, "/", &caller, err) < 0)
		return -1;
	caller_pack(&caller, &args);
	pack_exact(&args, "id", id);
	if (rpc_call(&in->padi, verb, &args, RPC_FOREVER, reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply->body);
	return 0;
}

static int run_wake(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	if (call_to_start(in, VERB_WAKE, in->words.items[0], &reply, err) < 0)
		return -1;
	report_woken(in, reply.body);
	return 0;
}

static int run_restore(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	int status = 0;

	if (call_to_start(in, VERB_RESTORE, NULL, &reply, err) < 0)
		return -1;
	value *restored = value_get(reply.body, "restored");
	for (size_t i = 0; i < value_count(restored); i++) {
		value *terminal = value_get(value_at(restored, i), "terminal");
		AUTO(freep) char *failure = rpc_message(&in->padi, value_at(restored, i), "error");

		if (failure) {
			output_complaint("%s stays as it was: %s", summary_terminal(terminal),
			                 failure);
			status = 1;
			continue;
		}
		if (!flag_value(in, "json"))
			output_line(value_bytes(terminal, "id"));
		report_woken(in, terminal);
	}
	if (!value_count(restored))
		output_trailer(in, "nothing to restore");
	return status;
}

COMMAND(sleep, GROUP_RESTORE, 10) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "End a terminal's processes, but keep it to wake later",
	.details =
	        "Its record, history and last screen stay, and so does the way back to its agent.",
	.example = "kolu sleep fix-parser",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_SLEEP,
	.print = print_asleep,
};

COMMAND(wake, GROUP_RESTORE, 20) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_INACTIVE,
	.summary = "Bring back a sleeping, parked or exited terminal, or a killed agent",
	.details = "It gets a shell in its directory. An agent that ran there returns to its\n"
	           "conversation, with its flags. No other command is run again.",
	.example = "kolu wake fix-parser && kolu attach fix-parser",
	.flags = FLAGS(JSON_FLAG),
	.run = run_wake,
};

COMMAND(restore, GROUP_RESTORE, 30) = {
	.summary = "Wake all that a reboot or a kill has parked, and print their ids",
	.details = "Pinned terminals that have exited come back too. Sleeping ones sleep on.",
	.example = "kolu restore",
	.flags = FLAGS(JSON_FLAG),
	.run = run_restore,
};
