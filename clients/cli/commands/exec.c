/* `kolu exec`. */
#include "clients/cli/input_text.h"
#include "clients/cli/streamed_output.h"
#include "proto/lib/id.h"

enum { EXIT_EXEC_TIMEOUT = 124, EXIT_EXEC_FAILED = 125 };

struct exec_output {
	bool is_json, lost;
	struct json_stream json;
	struct output_sanitizer sanitizer;
	int64_t next; /* where a retry goes on; -1 until the command has started */
};

static void print_output(struct exec_output *o, value *piece, const char *key)
{
	o->lost |= value_bool(piece, "outputLost");
	if (o->is_json)
		json_stream_add(&o->json, value_bytes(piece, key));
	else
		raw_output_print(&o->sanitizer, value_bytes(piece, key));
}

static void on_output(void *context, value *piece)
{
	struct exec_output *o = context;

	print_output(o, piece, "data");
	o->next = value_int(piece, "next", o->next);
}

static void before_retry(void *context, struct pack *args)
{
	const struct exec_output *o = context;

	if (o->next >= 0)
		pack_int(args, "next", o->next);
}

static void end_json(struct exec_output *o, value *answer)
{
	AUTO(pack_free) struct pack json = { 0 };

	pack_value(&json, "id", value_get(answer, "id"));
	if (value_get(answer, "exitCode"))
		pack_value(&json, "exitCode", value_get(answer, "exitCode"));
	else
		pack_nil(&json, "exitCode");
	json_stream_pack(&o->json, &json);
	if (!value_is(answer, "result", "exited")) {
		pack_value(&json, "result", value_get(answer, "result"));
		pack_value(&json, "started", value_get(answer, "started"));
	}
	if (o->lost)
		pack_bool(&json, "outputLost", true);
	pack_value(&json, "truncated", value_get(answer, "truncated"));
	json_stream_end(&o->json, &json);
}

static int report(const struct invocation *in, struct exec_output *o, value *answer)
{
	const char *id = result_id(answer);

	print_output(o, answer, "output");
	raw_output_end(&o->sanitizer);
	if (o->is_json)
		end_json(o, answer);
	if (o->lost || value_bool(answer, "truncated"))
		output_loss(in, "some of the command's output is missing");
	if (value_is(answer, "result", "exited"))
		return (int)value_int(answer, "exitCode", EXIT_EXEC_FAILED);
	if (!value_is(answer, "result", "timeout")) {
		output_complaint("terminal %.8s ended before the command did", id);
		return EXIT_EXEC_FAILED;
	}
	if (value_bool(answer, "started"))
		output_complaint("timed out; the command is still running, and "
		                 "`%s send %.8s --key C-c` interrupts it",
		                 endpoint_kolu(&in->endpoint), id);
	else
		output_complaint("timed out before the shell in %.8s was free; nothing was run",
		                 id);
	return EXIT_EXEC_TIMEOUT;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message terminal = { 0 }, reply = { 0 };
	struct exec_output output = { flag_value(in, "json"), .json.key = "output", .next = -1 };
	int64_t timeout_ms = 0;

	if (flag_duration(in, "timeout", 1, &timeout_ms, err) < 0 ||
	    rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0) {
		output_complaint("%s", err->message);
		return EXIT_EXEC_FAILED;
	}
	pack_value(&args, "id", value_get(terminal.body, "id"));
	pack_strv(&args, "argv", &(struct strv){ in->words.items + 1, in->words.count - 1 });
	pack_int(&args, "token", id_new_token());
	pack_int(&args, "maxBytes", VERB_EXEC_OUTPUT_MAX); /* if padi does not stream */
	pack_bool(&args, "stream", true);
	pack_bool(&args, "binary", true);
	if (timeout_ms)
		pack_int(&args, "timeoutMs", timeout_ms);
	output_outlive_reader(); /* so that `exec ... | head` still has the command's status */
	in->padi.stream = (struct rpc_stream){ on_output, before_retry, &output };
	if (rpc_call(&in->padi, VERB_EXEC, &args,
	             timeout_ms ? timeout_ms + RPC_ANSWER_MS : RPC_FOREVER, &reply, err) == 0)
		return report(in, &output, reply.body);
	raw_output_end(&output.sanitizer);
	json_stream_end(&output.json, NULL);
	output_complaint("%s%s", err->message,
	                 output.next >= 0              ? ". The command has started"
	                 : input_text_may_be_sent(err) ? ". The command may or may not have run"
	                                               : "");
	return EXIT_EXEC_FAILED;
}

COMMAND(exec, GROUP_IO, 20) = {
	.words = { "ID -- COMMAND...", .min = 2, .max = WORDS_ANY },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Run a command at a shell's prompt, and print just its output",
	.details =
	        "The shell is bash, zsh or fish, and keeps any change of directory or variables.\n"
	        "Exits with the command's status, 124 on the timeout, and 125 if kolu fails.",
	.example = "kolu exec build -- make test",
	.flags = FLAGS(TIMEOUT_FLAG, JSON_FLAG),
	.endpoint_status = EXIT_EXEC_FAILED,
	.usage_status = EXIT_EXEC_FAILED,
	.run = run,
};
