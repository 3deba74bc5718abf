/* `kolu status`. */
#include <inttypes.h>
#include <time.h>

#include "clients/cli/daemons.h"
#include "clients/cli/summary.h"
#include "clients/common/output.h"
#include "proto/config/log_space.h"
#include "proto/lib/build.h"
#include "proto/lib/utf8.h"

static void pack_daemon(const struct root *root, enum daemon daemon,
                        const struct daemon_state *state, struct pack *json)
{
	AUTO(freep) char *socket = root_socket_path(root, daemon);

	if (!state->pid) {
		pack_nil(json, daemon_name(daemon));
		return;
	}
	pack_map(json, daemon_name(daemon));
	pack_int(json, "pid", state->pid);
	pack_str(json, "build", *state->build ? state->build : NULL);
	if (*state->build)
		pack_int(json, "startedAt", state->started_at);
	else
		pack_nil(json, "startedAt");
	pack_str(json, "socket", socket);
	pack_end(json);
}

static void format_daemon(enum daemon daemon, const struct daemon_state *state, struct buf *text)
{
	time_t started = state->started_at / 1000;
	char date[32] = "";
	struct tm local;

	buf_printf(text, "%-11s ", daemon_name(daemon));
	if (localtime_r(&started, &local))
		strftime(date, sizeof date, "%F %T", &local);
	if (!state->pid)
		buf_puts(text, "not running\n");
	else if (!*state->build)
		buf_printf(text, "pid %d · does not answer\n", state->pid);
	else
		buf_printf(text, "pid %d · since %s · build %s\n", state->pid, date, state->build);
}

static void describe_upgrade(const char *kolu, const struct daemon_state states[static DAEMONS],
                             struct pack *json, struct buf *text)
{
	bool waiting = false;

	for (enum daemon d = 0; d < DAEMONS; d++)
		waiting |= *states[d].build && !streq(states[d].build, build_id);
	if (!waiting)
		return;
	pack_str(json, "upgradeWaiting", build_id);
	buf_printf(text, "upgrade     build %s is waiting: `%s upgrade` keeps every terminal\n",
	           build_id, kolu);
}

static void describe_logs(const struct root *root, struct pack *json, struct buf *text)
{
	AUTO(log_space_free) struct log_space space = log_space_measure(root->machine);

	pack_map(json, "log");
	pack_int(json, "bytes", (int64_t)space.bytes);
	pack_int(json, "maxBytes", space.max_bytes);
	pack_str(json, "state", !space.is_on ? "off" : space.is_in_reserve ? "no-space" : "on");
	pack_end(json);
	buf_printf(text, "logs        %s\n", space.summary);
}

/* Without padi, all that can be known is how many terminals have a saved screen. */
static void describe_parked(struct endpoint *endpoint,
                            const struct daemon_state states[static DAEMONS], struct pack *json,
                            struct buf *text)
{
	AUTO(rpc_close)
	struct rpc_client padi = rpc_new_passive(endpoint, DAEMON_PADI, DAEMONS_ANSWER_MS);
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	size_t saved = states[DAEMON_PADI].pid || states[DAEMON_KAVAL].pid
	                       ? 0
	                       : endpoint_count_saved_terminals(endpoint);
	struct error ignored;

	pack_bool(&args, "brief", true);
	pack_bool(&args, "short", true);
	if (*states[DAEMON_PADI].build && *states[DAEMON_KAVAL].build)
		rpc_call(&padi, VERB_LIST, &args, DAEMONS_ANSWER_MS, &reply, &ignored);
	size_t parked = summary_count_parked(value_get(reply.body, "terminals"));

	if (parked) {
		pack_int(json, "parked", (int64_t)parked);
		buf_printf(text, "parked      %zu: `%s restore` brings %s back\n", parked,
		           endpoint_kolu(endpoint), parked == 1 ? "it" : "them");
	} else if (saved) {
		pack_int(json, "saved", (int64_t)saved);
		buf_printf(text,
		           "saved       %zu: `%s restore` brings back any that were running\n",
		           saved, endpoint_kolu(endpoint));
	}
}

static int run(struct invocation *in, struct error *err)
{
	const struct root *root = daemons_root(in, err);
	AUTO(pack_free) struct pack json = { 0 };
	AUTO(buf_free) struct buf text = { 0 };
	struct daemon_state states[DAEMONS];

	if (!root)
		return -1;
	for (enum daemon d = 0; d < DAEMONS; d++)
		states[d] = daemons_ask(&in->endpoint, d, DAEMONS_ANSWER_MS);
	int64_t terminals = states[DAEMON_KAVAL].terminals >= 0
	                            ? states[DAEMON_KAVAL].terminals
	                            : MAX(states[DAEMON_PADI].terminals, 0);

	pack_str(&json, "stateRoot", root->path);
	pack_int(&json, "terminals", terminals);
	buf_puts(&text, "state root  ");
	utf8_printable(&text, bytes_of(root->path));
	buf_printf(&text, "\nterminals   %" PRId64 "\n", terminals);
	describe_parked(&in->endpoint, states, &json, &text);
	describe_logs(root, &json, &text);
	for (enum daemon d = 0; d < DAEMONS; d++) {
		pack_daemon(root, d, &states[d], &json);
		format_daemon(d, &states[d], &text);
	}
	describe_upgrade(endpoint_kolu(&in->endpoint), states, &json, &text);
	AUTO(freep) char *elsewhere = terminals ? NULL : root_describe_old_folder(root);
	AUTO(freep) char *note = elsewhere ? endpoint_add_host(&in->endpoint, elsewhere) : NULL;
	if (note)
		output_trailer(in, "%s", note);
	if (flag_value(in, "json"))
		output_json_pack(&json);
	else
		output_write(buf_bytes(&text));
	return 0;
}

COMMAND(status, GROUP_DAEMONS, 10) = {
	.summary = "Show the daemons and the space that logs take, without starting any",
	.example = "kolu status --json | jq .kaval.pid",
	.flags = FLAGS(JSON_FLAG),
	.runs_on_host = true,
	.run = run,
};
