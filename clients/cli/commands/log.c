/* `kolu log`. */
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/asciicast.h"
#include "clients/cli/streamed_output.h"
#include "proto/lib/id.h"
#include "proto/wire/json.h"

struct log_output {
	struct output_sanitizer sanitizer;
	struct asciicast cast;
	struct buf held; /* for JSON: the start of a character */
	/* For plain text. */
	enum strip_state escape;
	enum { LINE_EMPTY, LINE_HAS_TEXT, LINE_ENDED_BY_CR } line;
};

/* A CR ends a line too, so that each state of a progress display can be read. */
static void print_plain(struct log_output *o, struct bytes data)
{
	AUTO(buf_free) struct buf text = { 0 };
	size_t len = 0;

	strip_escapes(&o->escape, data, &text);
	for (size_t i = 0; i < text.len; i++) {
		uint8_t c = text.ptr[i];

		if (c == '\r' && o->line == LINE_HAS_TEXT) {
			text.ptr[len++] = '\n';
			o->line = LINE_ENDED_BY_CR;
		} else if (c != '\r') {
			text.ptr[len] = c;
			len += c != '\n' || o->line != LINE_ENDED_BY_CR;
			o->line = c == '\n' ? LINE_EMPTY : LINE_HAS_TEXT;
		}
	}
	text.len = len;
	raw_output_print(&o->sanitizer, buf_bytes(&text));
}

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

/* data starts at an offset, which is past `since` after a gap. marks may be NULL. */
static void print_piece(const struct invocation *in, struct log_output *o, int64_t since,
                        int64_t offset, struct bytes data, value *marks)
{
	if (offset > since)
		output_loss(in, "output is missing between offsets %" PRId64 " and %" PRId64, since,
		            offset);
	if (flag_value(in, "cast"))
		asciicast_print(&o->cast, offset, data, marks, offset > since);
	else if (flag_value(in, "json"))
		print_json(&o->held, offset, data, offset > since);
	else if (flag_value(in, "plain"))
		print_plain(o, data);
	else
		raw_output_print(&o->sanitizer, data);
}

static int read_piece(struct invocation *in, const char *id, int64_t since, bool waits,
                      struct message *reply, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	pack_exact(&args, "id", id);
	pack_int(&args, "since", since);
	pack_bool(&args, "wait", waits);
	pack_bool(&args, "times", flag_value(in, "cast"));
	return rpc_call(&in->padi, VERB_OUTPUT, &args, waits ? RPC_FOREVER : RPC_ANSWER_MS, reply,
	                err);
}

static int print_log(struct invocation *in, struct log_output *o, int64_t since, struct error *err)
{
	AUTO(freep) char *id = xstrdup(in->words.items[0]);
	bool follows = flag_value(in, "follow"), is_first = true;

	for (int64_t end = INT64_MAX; since < end; is_first = false) {
		AUTO(message_free) struct message reply = { 0 };

		if (read_piece(in, id, since, follows && !is_first, &reply, err) < 0)
			return is_first || (err->kind != ERR_GONE &&
			                    err->kind != ERR_UNKNOWN_TERMINAL)
			               ? -1
			               : FAIL(err, ERR_GONE,
			                      "terminal %.8s was removed, with any output past "
			                      "offset %" PRId64,
			                      id, since);
		free(id);
		id = xstrdup(result_id(reply.body));
		if (follows && isatty(STDOUT_FILENO) && streq_ptr(id, getenv("KAVAL_TERMINAL_ID")))
			return FAIL(err, ERR_USAGE,
			            "this is terminal %.8s: following it here would repeat it "
			            "without end",
			            id);
		if (!follows || !value_bool(reply.body, "active"))
			end = MIN(end, MAX(value_int(reply.body, "end", 0), since));
		int64_t offset = MIN(MAX(value_int(reply.body, "offset", 0), since), end);
		struct bytes data = value_bytes(reply.body, "data");

		data.len = MIN(data.len, (uint64_t)(end - offset));
		if (flag_value(in, "cast"))
			asciicast_begin(&o->cast, reply.body);
		print_piece(in, o, since, offset, data, value_get(reply.body, "times"));
		since = offset + (int64_t)data.len;
	}
	return 0;
}

static int run(struct invocation *in, struct error *err)
{
	struct log_output output = { 0 };
	int64_t since = 0;

	if (!!flag_value(in, "plain") + !!flag_value(in, "cast") + !!flag_value(in, "json") > 1)
		return FAIL(err, ERR_USAGE, "give only one of --plain, --cast and --json");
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
	        { "plain", NULL, "leave out escape sequences, and end lines with LF", false },
	        { "cast", NULL, "print an asciicast v2 recording, with times and resizes", false },
	        JSON_FLAG),
	.letters = "f",
	.run = run,
};
