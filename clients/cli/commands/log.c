/* `kolu log`. */
#include <inttypes.h>

#include "clients/cli/asciicast.h"
#include "clients/cli/streamed_output.h"
#include "clients/common/json.h"
#include "proto/lib/id.h"

struct log_output {
	struct output_sanitizer sanitizer;
	struct asciicast cast;
	struct buf held; /* for JSON: the start of a character */
};

/* data starts at that offset. */
static void print_json(struct buf *held, int64_t offset, struct bytes data, bool follows_gap)
{
	AUTO(buf_free) struct buf text = { 0 }, line = { 0 };
	AUTO(pack_free) struct pack fields = { 0 };

	if (follows_gap)
		held->len = 0;
	pack_int(&fields, "offset", offset - (int64_t)held->len);
	text_take_whole(held, data, &text);
	pack_text(&fields, "text", buf_bytes(&text));
	pack_int(&fields, "next", offset + (int64_t)data.len - (int64_t)held->len);
	if (follows_gap)
		pack_bool(&fields, "outputLost", true);
	json_t *json = json_from_pack(&fields);

	json_append(&line, json, false);
	json_decref(json);
	buf_byte(&line, '\n');
	if (text.len || follows_gap)
		output_write(buf_bytes(&line));
}

/* Print what a piece has before the offset `end`. Returns the offset after that. */
static int64_t print_piece(const struct invocation *in, struct log_output *o, value *piece,
                           int64_t since, int64_t end)
{
	int64_t offset = MIN(MAX(value_int(piece, "offset", 0), since), end);
	struct bytes data = value_bytes(piece, "data");

	data.len = MIN(data.len, (uint64_t)(end - offset));
	if (offset > since)
		output_loss(in, "the output from offset %" PRId64 " to %" PRId64 " is missing",
		            since, offset);
	if (flag_value(in, "cast"))
		asciicast_print(&o->cast, piece, data.len);
	else if (flag_value(in, "json"))
		print_json(&o->held, offset, data, offset > since);
	else
		raw_output_print(&o->sanitizer, data);
	return offset + (int64_t)data.len;
}

static int print_log(struct invocation *in, struct log_output *o, int64_t since, struct error *err)
{
	AUTO(freep) char *id = xstrdup(in->words.items[0]);
	bool follows = flag_value(in, "follow"), is_first = true;

	for (int64_t end = INT64_MAX; since < end; is_first = false) {
		AUTO(pack_free) struct pack args = { 0 };
		AUTO(message_free) struct message reply = { 0 };
		bool waits = follows && !is_first;

		pack_exact(&args, "id", id);
		pack_int(&args, "since", since);
		pack_bool(&args, "wait", waits);
		pack_bool(&args, "times", flag_value(in, "cast"));
		if (rpc_call(&in->padi, VERB_OUTPUT, &args, waits ? RPC_FOREVER : RPC_ANSWER_MS,
		             &reply, err) < 0)
			return waits &&
			                       (err->kind == ERR_GONE ||
			                        err->kind == ERR_UNKNOWN_TERMINAL) &&
			                       end == INT64_MAX
			               ? 0
			               : -1;
		free(id);
		id = xstrdup(result_id(reply.body));
		if (!follows || !value_bool(reply.body, "active"))
			end = MIN(end, value_int(reply.body, "end", 0));
		since = print_piece(in, o, reply.body, since, MAX(end, since));
	}
	return 0;
}

static int run(struct invocation *in, struct error *err)
{
	struct log_output output = { 0 };
	int64_t since = 0;

	if (flag_value(in, "cast") && flag_value(in, "json"))
		return FAIL(err, ERR_USAGE, "give only one of --cast and --json");
	if (flag_number(in, "since", 0, INT64_MAX - 1, &since, err) < 0)
		return -1;
	if (flag_value(in, "follow")) {
		in->padi.checks = RPC_CHECKS_ONCE;
		output_exit_when_pipe_closes();
	}
	int rc = print_log(in, &output, since, err);

	raw_output_end(&output.sanitizer);
	asciicast_end(&output.cast);
	buf_free(&output.held);
	return rc;
}

COMMAND(log, GROUP_IO, 60) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print all of a terminal's output, as its programs wrote it",
	.details =
	        "A pipe or a file gets the exact bytes, and a terminal gets the text and colours.",
	.example = "kolu log build --cast > build.cast",
	.flags = FLAGS(
	        { "since", "OFFSET", "start at this offset, as `send --json` gives it", false },
	        { "follow", NULL, "go on until the terminal ends (also -f)", false },
	        { "cast", NULL, "print an asciicast v2 recording, with times and resizes", false },
	        JSON_FLAG),
	.letters = "f",
	.run = run,
};
