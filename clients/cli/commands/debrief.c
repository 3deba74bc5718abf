#include "clients/cli/arguments.h"
#include "clients/cli/commands/wait.h"

enum { QUIET_MS = 15000, TAIL_LINES = 40 };

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };

	/* Of a repeated key, the last counts. */
	pack_int(&args, "settledMs", QUIET_MS);
	pack_int(&args, "screenTail", TAIL_LINES);
	if (flag_pack_number(in, "quiet", 1, INT32_MAX, &args, "settledMs", err) < 0 ||
	    flag_pack_number(in, "tail", 1, INT32_MAX, &args, "screenTail", err) < 0)
		return -1;
	return wait_perform(in, "awaiting,waiting", &args, err);
}

const struct command command_debrief = {
	.name = "debrief",
	.words = "ID",
	.min_words = 1,
	.max_words = 1,
	.summary = "Wait until an agent has stopped and gone quiet, then print its screen",
	.details = "The same as `wait --until awaiting,waiting --settled QUIET --snapshot TAIL`.",
	.example = "kolu debrief worker --quiet 3000",
	.flags = FLAGS({ "quiet", "MS", "the silence to wait for (default: 15000)", false },
	               { "tail", "N", "the lines to print (default: 40)", false },
	               { "timeout", "MS", "give up after this long (default: never)", false },
	               JSON_FLAG),
	.run = run,
};
