#include "clients/cli/arguments.h"
#include "proto/endpoint/launch.h"

static int run(struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv argv = { 0 };

	/* The flags can only be those of the endpoint. */
	strv_add(&argv, "kolu-mcp");
	for (size_t i = 0; i < in->given.count; i++)
		strv_take(&argv, xasprintf("--%s", in->given.items[i]));
	return launch_become(argv.items[0], argv.items, err);
}

const struct command command_mcp = {
	.name = "mcp",
	.summary = "Serve the terminals to an agent, by the Model Context Protocol",
	.details = "Speaks on stdin and stdout. `kolu surface` has the same tools for a shell.",
	.example = "claude mcp add --scope user kolu -- kolu mcp",
	.run = run,
};
