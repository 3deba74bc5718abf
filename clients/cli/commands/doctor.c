/* `kolu doctor`. The checks are in clients/cli/doctor/. */
#include "clients/cli/doctor/checks.h"
#include "clients/common/output.h"

static int run(struct invocation *in, struct error *err)
{
	const struct root *root = daemons_root(in, err);
	struct daemon_state states[DAEMONS];
	struct findings f = { .endpoint = &in->endpoint };

	if (!root)
		return -1;
	in->padi.starting = START_NEVER;
	for (enum daemon d = 0; d < DAEMONS; d++)
		states[d] = daemons_ask(&in->endpoint, d, DAEMONS_ANSWER_MS);

	pack_list(&f.json, "findings");
	check_builds(&f, states);
	check_sockets(&f, root, states);
	check_services(&f, in, states);
	check_storage(&f, in, &states[DAEMON_PADI]);
	check_descriptors(&f, states);
	check_inotify(&f);
	check_tools(&f, states[DAEMON_PADI].pid);
	check_shell(&f);
	check_config(&f);
	check_definitions(&f);
	if (flag_value(in, "json"))
		output_json_pack(&f.json);
	else
		output_write(buf_bytes(&f.text));
	pack_free(&f.json);
	buf_free(&f.text);
	return f.problems > 0;
}

COMMAND(doctor, GROUP_DAEMONS, 50) = {
	.summary = "Check the installation, and say how to mend what is wrong",
	.details = "It changes and starts nothing. Exits 1 if it finds a problem; a note is only "
	           "advice.",
	.example = "kolu doctor",
	.flags = FLAGS(JSON_FLAG),
	.runs_on_host = true,
	.run = run,
};
