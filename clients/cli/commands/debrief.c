#include "clients/cli/commands/wait.h"
#include "clients/common/arguments.h"
#include "proto/lib/clock.h"

enum { QUIET_MS = 15000, TAIL_LINES = 40 };

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	int64_t quiet_ms = clock_env_ms("KOLU_TEST_DEBRIEF_QUIET_MS", QUIET_MS);

	/* Of a repeated key, the last counts. */
	pack_int(&args, "screenTail", TAIL_LINES);
	if (flag_duration(in, "quiet", 1, &quiet_ms, err) < 0 ||
	    flag_pack_number(in, "tail", 1, INT32_MAX, &args, "screenTail", err) < 0)
		return -1;
	pack_int(&args, "settledMs", quiet_ms);
	return wait_perform(in, "awaiting,waiting", &args, err);
}

COMMAND(debrief) = {
	.name = "debrief",
	.order = { GROUP_AGENTS, 20 },
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Wait until an agent has stopped and gone quiet, then print its screen",
	.details = "The same as `wait --until awaiting,waiting --settled QUIET --snapshot TAIL`.",
	.example = "kolu debrief worker --quiet 3s",
	.flags = FLAGS({ "quiet", "D", "the silence to wait for (default: 15s)", false },
	               { "tail", "N", "the lines to print (default: 40)", false }, TIMEOUT_FLAG,
	               JSON_FLAG),
	.run = run,
};
