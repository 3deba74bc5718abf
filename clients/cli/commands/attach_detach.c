/* `kolu attach` and `kolu detach`. */
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/seen.h"
#include "clients/cli/viewer/viewer.h"
#include "clients/common/output.h"

static int run(struct invocation *in, struct error *err)
{
	const char *escape = flag_value(in, "escape"), *inside = getenv("KAVAL_TERMINAL_ID");
	AUTO(message_free) struct message terminal = { 0 };

	if (escape && (escape[1] || *escape <= ' ' || *escape > '~'))
		return FAIL(err, ERR_USAGE, "--escape takes one printable ASCII character");
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return FAIL(err, ERR_USAGE,
		            "attach needs a terminal on stdin and stdout; scripts use send and "
		            "snapshot");
	if (rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0)
		return -1;
	struct view view = {
		.escape = *(escape ? escape : "~"),
		.read_only = flag_value(in, "read-only"),
	};
	id_copy(view.id, result_id(terminal.body));
	if (inside && streq(inside, view.id))
		return FAIL(err, ERR_USAGE,
		            "this is terminal %.8s: it cannot be attached to itself", view.id);

	/* The terminal is shown even if this cannot be saved. */
	if (!view.read_only && value_get(terminal.body, "attention"))
		seen_mark(&in->padi, view.id, err);
	if (!view.read_only)
		endpoint_share_login(&in->endpoint, true);
	struct viewer *viewer = viewer_open(in, err);
	if (!viewer)
		return -1;
	int status = viewer_show(viewer, &view, err);
	viewer_close(viewer);
	return status;
}

COMMAND(attach, GROUP_TERMINALS, 40) = {
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_ACTIVE,
	.summary = "Show a terminal in this window, and type into it",
	.details = "At the start of a line, ~. detaches, ~~ types a tilde and ~? lists these.\n"
	           "Exits 0 on detaching, else with the program's status.",
	.example = "kolu attach build",
	.flags = FLAGS({ "read-only", NULL, "watch: no key is sent, and the size is left alone",
	                 false },
	               { "escape", "CHAR", "use this in place of the tilde", false }),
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
