#include <unistd.h>

#include "clients/cli/arguments.h"
#include "clients/cli/daemons.h"
#include "clients/cli/output.h"
#include "proto/base/clock.h"

static int run(struct invocation *in, struct error *err)
{
	const struct root *root = daemons_root(in, err);
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (!root)
		return -1;
	if (!root_is_served(root) &&
	    !daemons_ask(&in->endpoint, DAEMON_PADI, DAEMONS_ANSWER_MS).pid) {
		output_trailer(in, "no daemon is running");
		return 0;
	}
	in->padi.any_version = false;
	pack_bool(&args, "killTerminals", flag_value(in, "kill-terminals"));
	if (link_call(&in->padi, VERB_STOP, &args, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	pid_t padi = (pid_t)value_int(in->padi.hello.body, "pid", 0);
	for (int64_t deadline_ms = clock_now_ms() + LINK_ANSWER_MS;
	     root_holder(root, DAEMON_PADI) == padi;) {
		if (clock_now_ms() >= deadline_ms)
			return FAIL(err, "not-stopped", "padi (pid %d) is slow to end", padi);
		usleep(1000);
	}
	output_trailer(in, "stopped");
	return 0;
}

const struct command command_stop = {
	.name = "stop",
	.summary = "End the daemons",
	.details = "Refuses while terminals are running. The next verb starts the daemons again.",
	.example = "kolu stop --kill-terminals",
	.flags = FLAGS(
	        { "kill-terminals", NULL, "first end and remove every running terminal", false }),
	.on_its_machine = true,
	.run = run,
};
