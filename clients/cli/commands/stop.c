/* `kolu stop`. */
#include <unistd.h>

#include "clients/cli/daemons.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

static int run(struct invocation *in, struct error *err)
{
	bool parks = flag_value(in, "park"), kills = flag_value(in, "kill-terminals");
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (parks && kills)
		return FAIL(err, ERR_USAGE, "give --park or --kill-terminals, not both");
	struct root *root = daemons_root(in, err);
	if (!root)
		return -1;
	if (!root_is_served(root) &&
	    !daemons_ask(&in->endpoint, DAEMON_PADI, DAEMONS_ANSWER_MS).pid) {
		output_trailer(in, "no daemon is running");
		return 0;
	}
	daemons_await_answers(root);
	in->padi.any_version = false;
	pack_bool(&args, "killTerminals", kills);
	pack_bool(&args, "park", parks);
	/* Saving takes as long as the disk does. */
	if (rpc_call(&in->padi, VERB_STOP, &args, parks ? RPC_FOREVER : RPC_ANSWER_MS, &reply,
	             err) < 0)
		return -1;
	pid_t padi = (pid_t)value_int(in->padi.hello.body, "pid", 0);
	for (int64_t deadline_ms = clock_now_ms() + RPC_ANSWER_MS;
	     root_holder(root, DAEMON_PADI) == padi;) {
		if (clock_now_ms() >= deadline_ms)
			return FAIL(err, ERR_NOT_STOPPED, "padi (pid %d) is slow to end", padi);
		usleep(1000);
	}
	output_trailer(in, parks ? "stopped; `%s restore` brings the terminals back" : "stopped",
	               endpoint_kolu(&in->endpoint));
	return 0;
}

COMMAND(stop, GROUP_DAEMONS, 30) = {
	.summary = "End the daemons",
	.details = "Refuses while terminals are running, unless told what to do with them.\n"
	           "The next verb starts the daemons again.",
	.example = "kolu stop --park",
	.flags = FLAGS({ "park", NULL,
	                 "first save and end every running terminal, for `kolu restore`", false },
	               { "kill-terminals", NULL, "first end and remove every running terminal",
	                 false }),
	.runs_on_host = true,
	.run = run,
};
