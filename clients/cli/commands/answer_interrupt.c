/* `kolu answer` and `kolu interrupt`. */
#include "clients/common/output.h"
#include "proto/lib/id.h"

enum { EXIT_UNCONFIRMED = 5, ANSWER_MS = 90000 };

/* The terminal and its dialog are resolved first, so that a retry reaches the same ones. */
static int call_on_agent(struct invocation *in, enum verb_id verb, struct pack *args,
                         struct message *reply, struct error *err)
{
	AUTO(message_free) struct message terminal = { 0 };

	if (rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0)
		return -1;
	pack_value(args, "id", value_get(terminal.body, "id"));
	pack_int(args, "token", id_new_token());
	if (verb == VERB_ANSWER && !flag_value(in, "dialog"))
		pack_value(args, "dialog",
		           value_get(value_get(value_get(terminal.body, "agent"), "dialog"), "id"));
	if (rpc_call(&in->padi, verb, args, ANSWER_MS, reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply->body);
	return 0;
}

static int run_answer(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if ((in->words.count > 1) == (flag_value(in, "text") != NULL))
		return FAIL(err, ERR_USAGE,
		            "answer takes yes, no or a choice's number, or else --text");
	pack_exact(&args, "choice", in->words.items[1]);
	pack_str(&args, "text", flag_value(in, "text"));
	if (flag_value(in, "dialog"))
		pack_str(&args, "dialog", flag_value(in, "dialog"));
	if (call_on_agent(in, VERB_ANSWER, &args, &reply, err) < 0) {
		if (err->kind != ERR_UNCONFIRMED)
			return -1;
		output_complaint("%s", err->message);
		return EXIT_UNCONFIRMED;
	}
	AUTO(freep)
	char *choice = value_strdup(reply.body, "choice"),
	     *asked = value_strdup(reply.body, "question");

	output_trailer(in, "answered %.8s · %.200s · %s%s", result_id(reply.body),
	               asked && *asked ? asked : "a dialog",
	               flag_value(in, "text") ? "with the text"
	               : choice               ? choice
	                                      : "dismissed",
	               value_bool(reply.body, "closed") ? "" : " · the dialog is still open");
	return 0;
}

COMMAND(answer, GROUP_AGENTS, 32) = {
	.words = { "ID [CHOICE]", .min = 1, .max = 2 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Answer the dialog that an agent is blocked on",
	.details =
	        "CHOICE is yes, no or a choice's number; yes allows once, and never always.\n"
	        "Exits 1, with nothing typed, if there is no such dialog or choice, and 5 if it\n"
	        "stopped after some keys.",
	.example = "kolu answer worker yes --dialog \"$dialog\"",
	.flags = FLAGS({ "text", "TEXT", "answer in your own words", false },
	               { "dialog", "D", "only if the dialog still has this id", false }, JSON_FLAG),
	.run = run_answer,
};

static int run_interrupt(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (call_on_agent(in, VERB_INTERRUPT, &args, &reply, err) < 0)
		return -1;
	output_trailer(in,
	               value_bool(reply.body, "interrupted") ? "interrupted %.8s"
	                                                     : "%.8s was not in a turn",
	               result_id(reply.body));
	return 0;
}

COMMAND(interrupt, GROUP_AGENTS, 34) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "End an agent's turn, and leave its input box empty",
	.details = "An agent that is between turns is left alone. Queued prompts go on.",
	.example = "kolu interrupt worker",
	.flags = FLAGS(JSON_FLAG),
	.run = run_interrupt,
};
