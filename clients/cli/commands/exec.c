/* `kolu exec`. */
#include <unistd.h>

#include "clients/cli/input_text.h"
#include "clients/common/output.h"
#include "clients/common/sanitize.h"
#include "proto/lib/id.h"

enum { EXIT_EXEC_TIMEOUT = 124, EXIT_EXEC_FAILED = 125, OUTPUT_MIB = 64 };

static void print_json(value *answer)
{
	AUTO(pack_free) struct pack json = { 0 };

	pack_value(&json, "id", value_get(answer, "id"));
	if (value_get(answer, "exitCode"))
		pack_value(&json, "exitCode", value_get(answer, "exitCode"));
	else
		pack_nil(&json, "exitCode");
	pack_text(&json, "output", value_bytes(answer, "output"));
	if (!value_is(answer, "result", "exited")) {
		pack_value(&json, "result", value_get(answer, "result"));
		pack_value(&json, "started", value_get(answer, "started"));
	}
	pack_value(&json, "outputLost", value_get(answer, "outputLost"));
	pack_value(&json, "truncated", value_get(answer, "truncated"));
	output_json_pack(&json);
}

/* Raw output could set a terminal's clipboard or make it reply, so there it is sanitized. */
static void print_output(struct bytes output)
{
	AUTO(buf_free) struct buf shown = { 0 };

	if (isatty(STDOUT_FILENO)) {
		sanitize_add_output(&shown, output);
		output = buf_bytes(&shown);
	}
	output_write(output);
}

static int report(const struct invocation *in, value *answer)
{
	const char *id = result_id(answer);

	if (flag_value(in, "json"))
		print_json(answer);
	else
		print_output(value_bytes(answer, "output"));
	if (value_bool(answer, "outputLost"))
		output_trailer(in,
		               "some output was lost: it left the ring before it could be read");
	if (value_bool(answer, "truncated"))
		output_trailer(in, "some output was lost: only the last %d MiB are kept",
		               OUTPUT_MIB);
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
	int64_t timeout_ms = 0;

	if (flag_duration(in, "timeout", 1, &timeout_ms, err) < 0 ||
	    rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0) {
		output_complaint("%s", err->message);
		return EXIT_EXEC_FAILED;
	}
	pack_value(&args, "id", value_get(terminal.body, "id"));
	pack_strv(&args, "argv", &(struct strv){ in->words.items + 1, in->words.count - 1 });
	pack_int(&args, "token", id_new_token());
	pack_int(&args, "maxBytes", (int64_t)OUTPUT_MIB * MIB);
	pack_bool(&args, "binary", true);
	if (timeout_ms)
		pack_int(&args, "timeoutMs", timeout_ms);
	if (rpc_call(&in->padi, VERB_EXEC, &args,
	             timeout_ms ? timeout_ms + RPC_ANSWER_MS : RPC_FOREVER, &reply, err) == 0)
		return report(in, reply.body);
	output_complaint("%s%s", err->message,
	                 input_text_may_be_sent(err) ? ". The command may or may not have run"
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
