/* `kolu snapshot` and `kolu history`. */
#include <inttypes.h>

#include "clients/common/output.h"

static int pack_snapshot(struct invocation *in, struct pack *args, struct error *err)
{
	pack_bool(args, "viewport", flag_value(in, "viewport"));
	pack_bool(args, "ansi", flag_value(in, "ansi"));
	pack_bool(args, "join", flag_value(in, "join"));
	return flag_pack_number(in, "tail", 1, INT32_MAX, args, "tail", err);
}

static int pack_history(struct invocation *in, struct pack *args, struct error *err)
{
	return flag_pack_number(in, "lines", 1, INT32_MAX, args, "lines", err);
}

static void print_lines(const struct invocation *in, value *result)
{
	int64_t lines = value_int(result, "lines", 0);

	if (lines)
		output_line(value_bytes(result, "text"));
	output_trailer(in, "%.8s · %" PRId64 " lines%s", result_id(result), lines,
	               in->command->verb == VERB_SCROLLBACK ? " of history" : "");
}

COMMAND(snapshot, GROUP_IO, 40) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print a terminal's history and screen as text",
	.example = "kolu snapshot build --tail 20",
	.flags = FLAGS({ "tail", "N", "drop the blank rows at the end, then keep N lines", false },
	               { "viewport", NULL, "only the visible rows", false },
	               { "ansi", NULL, "keep colours and attributes", false },
	               { "join", NULL, "join lines that the terminal wrapped", false }, JSON_FLAG),
	.verb = VERB_SNAPSHOT,
	.pack = pack_snapshot,
	.print = print_lines,
};

COMMAND(history, GROUP_IO, 50) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print the rows above the screen, oldest first, with their colours",
	.example = "kolu history build --lines 500 | less -R",
	.flags = FLAGS({ "lines", "N", "only the N nearest the screen", false }, JSON_FLAG),
	.verb = VERB_SCROLLBACK,
	.pack = pack_history,
	.print = print_lines,
};
