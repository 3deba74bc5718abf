/* Doctor's checks of what kolu stores. kolu-fsck reads the files, and padi reports the writes that
 * have failed. */
#include <errno.h>

#include "clients/cli/doctor/checks.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"

enum { FSCK_MS = 60000, FSCK_OUTPUT_MAX = MIB };

/* Each line has a status, a message and a remedy, with tabs between them. */
static void report_lines(struct findings *f, char *lines, struct strv *messages)
{
	for (char *remedy; (remedy = strsep(&lines, "\n"));) {
		const char *status = strsep(&remedy, "\t"), *message = strsep(&remedy, "\t");

		if (!remedy)
			continue;
		strv_add(messages, message);
		if (streq(status, "ok"))
			FINDING_OK(f, "storage", "%s", message);
		else
			finding(f, "storage",
			        streq(status, "note") ? SEVERITY_NOTE : SEVERITY_PROBLEM, remedy,
			        "%s", message);
	}
}

static void check_files(struct findings *f, const struct root *root, struct strv *messages)
{
	AUTO(freep) char *program = xasprintf("%s/kolu-fsck", launch_directory());
	AUTO(child_result_free) struct child_result result = { 0 };
	const char *argv[] = { program, "--state-root", root->path, NULL };
	int rc = child_run(&(struct child_request){ .argv = argv,
	                                            .timeout_ms = FSCK_MS,
	                                            .output_max = FSCK_OUTPUT_MAX,
	                                            .ends_with_us = true },
	                   &result);
	AUTO(freep) char *lines = endpoint_add_host(f->endpoint, buf_str(&result.out));

	report_lines(f, lines, messages);
	if (rc == -ETIMEDOUT)
		finding(f, "storage", SEVERITY_PROBLEM, "see whether that disk or mount has hung",
		        "%s could not be read within a minute", root->machine);
	else if (rc < 0 || result.status > 1)
		finding(f, "storage", SEVERITY_PROBLEM, "install or build kolu again",
		        "cannot run %s: %s", program, rc < 0 ? strerror(-rc) : "it failed");
}

static bool repeats_any(const char *warning, const struct strv *messages)
{
	for (size_t i = 0; i < messages->count; i++)
		if (starts_with(warning, messages->items[i]))
			return true;
	return false;
}

void check_storage(struct findings *f, struct invocation *in, const struct daemon_state *padi)
{
	AUTO(rpc_close)
	struct rpc_client client = rpc_new_passive(&in->endpoint, DAEMON_PADI, DAEMONS_ANSWER_MS);
	AUTO(strv_free) struct strv messages = { 0 };
	struct error ignored;

	check_files(f, &in->endpoint.root, &messages);
	if (!*padi->build || rpc_open(&client, &ignored) < 0)
		return;
	AUTO(freep) char *warnings = rpc_message(&client, client.hello.body, "warning");

	for (char *rest = warnings, *warning; (warning = strsep(&rest, "\n"));)
		if (!repeats_any(warning, &messages))
			finding(f, "storage", SEVERITY_PROBLEM,
			        "mend the cause that it names; until then, do not stop the daemons",
			        "%s", warning);
}
