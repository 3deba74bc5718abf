/* `kolu history`. */
#include <inttypes.h>

#include "clients/cli/streamed_output.h"

struct history_output {
	struct json_stream json;
	int64_t lines;
	bool lost;
};

static void print_page(const struct invocation *in, struct history_output *o, value *page)
{
	int64_t lines = value_int(page, "lines", 0);

	if (lines && flag_value(in, "json")) {
		json_stream_add(&o->json, bytes_of(o->lines ? "\n" : ""));
		json_stream_add(&o->json, value_bytes(page, "text"));
	} else if (lines) {
		output_line(value_bytes(page, "text"));
	}
	o->lines += lines;
	o->lost |= value_bool(page, "outputLost");
}

static void print_end(const struct invocation *in, struct history_output *o, const char *id)
{
	AUTO(pack_free) struct pack json = { 0 };

	pack_str(&json, "id", id);
	json_stream_pack(&o->json, &json);
	pack_int(&json, "lines", o->lines);
	if (o->lost) {
		pack_bool(&json, "outputLost", true);
		output_loss(in, "some history is missing");
	}
	if (flag_value(in, "json"))
		json_stream_end(&o->json, &json);
	output_trailer(in, "%.8s · %" PRId64 " lines of history", id, o->lines);
}

static int run(struct invocation *in, struct error *err)
{
	struct history_output output = { .json.key = "text" };
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "id", in->words.items[0]);
	pack_int(&args, "from", 0);
	if (flag_pack_number(in, "lines", 1, INT32_MAX, &args, "lines", err) < 0)
		return -1;
	for (;;) {
		AUTO(message_free) struct message reply = { 0 };

		if (rpc_call(&in->padi, VERB_SCROLLBACK, &args, RPC_ANSWER_MS, &reply, err) < 0) {
			json_stream_end(&output.json, NULL);
			return output.lines && err->kind == ERR_UNKNOWN_TERMINAL
			               ? FAIL(err, ERR_GONE,
			                      "the terminal was removed, with the rest of its "
			                      "history")
			               : -1;
		}
		print_page(in, &output, reply.body);
		if (!value_get(reply.body, "next")) {
			print_end(in, &output, result_id(reply.body));
			return 0;
		}
		pack_free(&args);
		pack_str(&args, "id", result_id(reply.body));
		pack_value(&args, "from", value_get(reply.body, "next"));
		pack_value(&args, "to", value_get(reply.body, "to"));
	}
}

COMMAND(history, GROUP_IO, 50) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print all the rows above the screen, oldest first, with their colours",
	.example = "kolu history build --lines 500 | less -R",
	.flags = FLAGS({ "lines", "N", "only the N nearest the screen", false }, JSON_FLAG),
	.run = run,
};
