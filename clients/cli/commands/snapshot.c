/* `kolu snapshot`. */
#include <inttypes.h>

#include "clients/common/output.h"

static int pack_snapshot(struct invocation *in, struct pack *args, struct error *err)
{
	pack_bool(args, "viewport", flag_value(in, "viewport"));
	pack_bool(args, "ansi", flag_value(in, "ansi"));
	pack_bool(args, "join", flag_value(in, "join"));
	return flag_pack_number(in, "tail", 1, INT32_MAX, args, "tail", err);
}

static void print_lines(const struct invocation *in, value *result)
{
	int64_t lines = value_int(result, "lines", 0);

	if (lines)
		output_line(value_bytes(result, "text"));
	if (value_bool(result, "outputLost"))
		output_loss(in, "some history is missing");
	if (value_bool(result, "truncated"))
		output_trailer(
		        in, "there are earlier lines; `%s history %.8s` prints all that are kept",
		        endpoint_kolu(&in->endpoint), result_id(result));
	output_trailer(in, "%.8s · %" PRId64 " lines", result_id(result), lines);
}

COMMAND(snapshot, GROUP_IO, 40) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print a terminal's screen and last 10,000 lines as text",
	.example = "kolu snapshot build --tail 20",
	.flags = FLAGS({ "tail", "N", "drop the blank rows at the end, then keep N lines", false },
	               { "viewport", NULL, "only the visible rows", false },
	               { "ansi", NULL, "keep colours and attributes", false },
	               { "join", NULL, "join lines that the terminal wrapped", false }, JSON_FLAG),
	.verb = VERB_SNAPSHOT,
	.pack = pack_snapshot,
	.print = print_lines,
};
