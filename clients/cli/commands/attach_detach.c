/* `kolu attach` and `kolu detach`. */
#include <inttypes.h>

#include "clients/cli/attach/attach.h"
#include "clients/common/output.h"

static int run(struct invocation *in, struct error *err)
{
	if (attach_check(in, err) < 0)
		return -1;
	return attach_show(in, in->words.count ? in->words.items[0] : NULL, err);
}

COMMAND(attach, GROUP_TERMINALS, 40) = {
	.words = { "[ID]", .max = 1 },
	.id = ID_ACTIVE,
	.summary = "Show a terminal in this window, or without an ID the fleet view",
	.details =
	        "Press Ctrl+\\ and then d to detach, s for the fleet view, a for the next "
	        "terminal\n"
	        "that needs you, n, p or l to switch, or ? for the rest. Inside a kolu terminal,\n"
	        "it switches the window. Exits 0 on detaching, else with the program's status.",
	.example = "kolu attach build",
	.flags = FLAGS({ "read-only", NULL, "watch: no key is sent, and the size is left alone",
	                 false },
	               { "escape", "KEY", "the control key, such as C-b, or none", false }),
	.run = run,
};

static void print_detached(const struct invocation *in, value *result)
{
	int64_t viewers = value_int(result, "viewers", 0);

	output_trailer(in, "detached %" PRId64 " viewer%s from %.8s", viewers,
	               viewers == 1 ? "" : "s", result_id(result));
}

COMMAND(detach, GROUP_TERMINALS, 50) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Detach every viewer of a terminal, which goes on running",
	.example = "kolu detach \"$KAVAL_TERMINAL_ID\"    # from inside it",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_DETACH,
	.print = print_detached,
};
