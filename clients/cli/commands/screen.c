/* The two verbs that read a screen. */
#include <inttypes.h>

#include "clients/common/arguments.h"
#include "clients/common/output.h"

static int read_screen(struct invocation *in, enum verb_id verb, const char *limit,
                       struct pack *args, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	pack_exact(args, "id", in->words.items[0]);
	if (flag_pack_number(in, limit, 1, INT32_MAX, args, limit, err) < 0 ||
	    link_call(&in->padi, verb, args, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	int64_t lines = value_int(reply.body, "lines", 0);
	if (flag_value(in, "json"))
		output_json(reply.body);
	else if (lines)
		output_line(value_bytes(reply.body, "text"));
	output_trailer(in, "%.8s · %" PRId64 " lines%s", result_id(reply.body), lines,
	               verb == VERB_SCROLLBACK ? " of history" : "");
	return 0;
}

static int run_snapshot(struct invocation *in, struct error *err)
{
	static const char *const SWITCHES[] = { "viewport", "ansi", "join" };
	AUTO(pack_free) struct pack args = { 0 };

	for (size_t i = 0; i < COUNT(SWITCHES); i++)
		pack_bool(&args, SWITCHES[i], flag_value(in, SWITCHES[i]));
	return read_screen(in, VERB_SNAPSHOT, "tail", &args, err);
}

static int run_history(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	return read_screen(in, VERB_SCROLLBACK, "lines", &args, err);
}

COMMAND(snapshot) = {
	.name = "snapshot",
	.order = { GROUP_IO, 40 },
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print a terminal's history and screen as text",
	.example = "kolu snapshot build --tail 20",
	.flags = FLAGS({ "tail", "N", "drop the blank rows at the end, then keep N lines", false },
	               { "viewport", NULL, "only the visible rows", false },
	               { "ansi", NULL, "keep colours and attributes", false },
	               { "join", NULL, "join lines that the terminal wrapped", false }, JSON_FLAG),
	.run = run_snapshot,
};

COMMAND(history) = {
	.name = "history",
	.order = { GROUP_IO, 50 },
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print the rows above the screen, oldest first, with their colours",
	.example = "kolu history build --lines 500 | less -R",
	.flags = FLAGS({ "lines", "N", "only the N nearest the screen", false }, JSON_FLAG),
	.run = run_history,
};
