#include "clients/cli/daemons.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "clients/common/output.h"
#include "proto/endpoint/child.h"
#include "proto/endpoint/launch.h"
#include "proto/keeper/packet.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"

enum { VERSION_MS = 5000, POLL_MS = 10 };

struct root *daemons_root(struct invocation *in, struct error *err)
{
	in->padi.any_version = true;
	if (in->endpoint.socket && rpc_open(&in->padi, err) < 0)
		return NULL;
	return endpoint_root(&in->endpoint, err);
}

static void ask_keeper(struct endpoint *endpoint, int timeout_ms, struct daemon_state *state)
{
	int64_t deadline_ms = clock_now_ms() + timeout_ms;
	struct keeper_packet packet;
	struct error err;
	AUTO(closep) int fd = -1;
	int rc = -EPIPE;

	/* A keeper that is exiting, or executing its new build, drops the connection. */
	while (rc == -EPIPE && clock_now_ms() < deadline_ms) {
		closep(&fd);
		fd = endpoint_connect(endpoint, DAEMON_KEEPER, START_NEVER, deadline_ms, &err);
		rc = fd < 0 ? -ENOENT : keeper_await(fd, KEEPER_HELLO, deadline_ms, &packet);
	}
	if (rc < 0)
		return;
	state->pid = packet.process.pid;
	state->started_at = packet.started_at;
	state->has_watchdog = packet.flags & KEEPER_HAS_WATCHDOG;
	snprintf(state->build, sizeof state->build, "%.64s", packet.text);
	/* Wait for this too, so that a caller who sees a new keeper can rely on it. */
	state->is_ready = keeper_await(fd, KEEPER_READY, deadline_ms, &packet) == 0;
}

static void ask_status(struct endpoint *endpoint, enum daemon daemon, int timeout_ms,
                       struct daemon_state *state)
{
	AUTO(rpc_close) struct rpc_client client = rpc_new_passive(endpoint, daemon, timeout_ms);
	AUTO(message_free) struct message status = { 0 };
	struct error err;

	if (rpc_open(&client, &err) < 0 ||
	    rpc_call(&client, VERB_STATUS, NULL, timeout_ms, &status, &err) < 0)
		return;
	AUTO(freep) char *build = value_strdup(status.body, "build");
	state->pid = (pid_t)value_int(status.body, "pid", 0);
	state->started_at = value_int(status.body, "startedAt", 0);
	state->terminals = value_int(status.body, "terminals", -1);
	snprintf(state->build, sizeof state->build, "%s", build ? build : "unknown");
}

struct daemon_state daemons_ask(struct endpoint *endpoint, enum daemon daemon, int timeout_ms)
{
	struct daemon_state state = { .terminals = -1 };

	if (daemon == DAEMON_KEEPER)
		ask_keeper(endpoint, timeout_ms, &state);
	else
		ask_status(endpoint, daemon, timeout_ms, &state);
	if (!state.pid)
		state.pid = root_holder(&endpoint->root, (int)daemon);
	return state;
}

void daemons_await_answers(struct root *root)
{
	int64_t deadline_ms = clock_now_ms() + HANG_CHECK_DONE_MS;
	struct hang_check hang_check = hang_check_begin();
	char *cause;
	bool shows_note = false;

	while (clock_now_ms() < deadline_ms && (cause = hang_check_describe(root))) {
		if (hang_check_step(&hang_check, root)) {
			output_wait(NULL, cause);
			shows_note = true;
		}
		free(cause);
		poll(NULL, 0, POLL_MS);
	}
	if (shows_note)
		output_wait(NULL, NULL);
}

int daemons_build_on_disk(enum daemon daemon, char build[static BUILD_SIZE], struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/%s", launch_directory(), daemon_program(daemon));
	AUTO(child_result_free) struct child_result result = { 0 };
	const struct child_request request = {
		.argv = WORDS(path, "--version"),
		.timeout_ms = VERSION_MS,
		.output_max = KIB,
	};

	if ((errno = -child_run(&request, &result)))
		return FAIL_SYSTEM(err, "cannot run %s", path);
	if (sscanf(buf_str(&result.out), "%*s %*s (build %64[^)])", build) != 1)
		return FAIL(err, ERR_UPGRADE, "%s does not start", path);
	return 0;
}
