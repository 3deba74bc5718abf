/* `kolu mcp` executes kolu-mcp (clients/mcp/), which links this row to parse the same flags. */
#include "clients/common/argument_parser.h"
#include "proto/endpoint/launch.h"

static int run(struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	strv_add(&argv, "kolu-mcp");
	arguments_format_flags(in, NULL, &argv);
	return launch_exec(argv.items[0], argv.items, err);
}

COMMAND(mcp, GROUP_AGENTS, 70) = {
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
