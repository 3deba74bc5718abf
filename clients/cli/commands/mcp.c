/* `kolu mcp`, which executes kolu-mcp (clients/mcp/). */
#include "clients/common/arguments.h"
#include "clients/mcp/result_limit.h"
#include "proto/endpoint/launch.h"

static int run(struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };
	const char *max_bytes = flag_value(in, "max-bytes");
	int64_t checked;

	if (max_bytes && parse_number(max_bytes, "--max-bytes", RESULT_LIMIT_MIN, RESULT_LIMIT_MAX,
	                              &checked, err) < 0)
		return -1;
	strv_add(&argv, "kolu-mcp");
	for (size_t i = 0; i < in->given.count; i++)
		strv_take(&argv, xasprintf("--%s", in->given.items[i]));
	return launch_become(argv.items[0], argv.items, err);
}

COMMAND(mcp) = {
	.name = "mcp",
	.order = { GROUP_AGENTS, 70 },
	.summary = "Serve the terminals to an agent, by the Model Context Protocol",
	.details = "Speaks on stdin and stdout. `kolu surface` has the same tools for a shell.",
	.example = "claude mcp add --scope user kolu -- kolu mcp",
	.flags = FLAGS({ "max-bytes", "N",
	                 "the most that a tool's result takes (default: what agents pass on whole)",
	                 false },
	               { "read-ignored", NULL,
	                 "let it read the files that git ignores, such as .env", false }),
	.run = run,
};
