/* `kolu host`. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/summary.h"
#include "clients/common/output.h"
#include "clients/remote/hosts.h"
#include "proto/lib/build.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/thread.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/agent_phase.h"

enum { ANSWER_MS = 10000, THREADS_MAX = 256 };

struct host_status {
	const char *host;
	int done_fd;      /* the thread writes the address of this struct to this pipe */
	struct error why; /* ERR_NONE if the host is up */
	int64_t terminals, working, awaiting, parked;
	char build[65]; /* padi's; empty if none runs */
};

/* Uploads nothing, prompts for nothing, and starts no daemon where there is no terminal. */
static int query(struct host_status *s, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	struct endpoint endpoint;

	if (endpoint_choose(NULL, NULL, s->host, &endpoint, err) < 0)
		return -1;
	endpoint.remote.interactive = false;
	endpoint.remote.no_upload = true;
	AUTO(rpc_close) struct rpc_client padi = rpc_new(&endpoint, DAEMON_PADI);
	padi.read_only = true;
	padi.fd = endpoint_connect(&endpoint, DAEMON_PADI, START_IF_SAVED,
	                           clock_now_ms() + ANSWER_MS, err);
	if (padi.fd < 0)
		return err->kind == ERR_NOT_RUNNING ? 0 : -1;
	pack_bool(&args, "brief", true);
	if (rpc_call_once(&padi, VERB_LIST, &args, clock_now_ms() + ANSWER_MS, &reply, err) < 0)
		return -1;

	struct bytes build = value_bytes(padi.hello.body, "build");
	value *terminals = value_get(reply.body, "terminals");
	memcpy(s->build, build.ptr, MIN(build.len, sizeof s->build - 1));
	s->terminals = (int64_t)value_count(terminals);
	s->parked = (int64_t)summary_count_parked(terminals);
	for (size_t i = 0; i < value_count(terminals); i++) {
		value *agent = value_get(value_at(terminals, i), "agent");
		enum phase phase = phase_of_state(value_bytes(agent, "state"));

		s->working += phase == PHASE_WORKING;
		s->awaiting += phase == PHASE_AWAITING;
	}
	return 0;
}

static void *query_thread(void *context)
{
	struct host_status *s = context;
	struct error err;

	if (query(s, &err) < 0)
		s->why = err;
	fd_write_all(s->done_fd, (struct bytes){ (const uint8_t *)&context, sizeof context });
	return NULL;
}

static const char *state_name(const struct host_status *s)
{
	return !s->why.kind ? "up" : s->why.kind == ERR_HOST_BARE ? "bare" : "down";
}

static bool awaits_upgrade(const struct host_status *s)
{
	return *s->build && !streq(s->build, build_id);
}

static void pack_status(const struct host_status *s, struct pack *json)
{
	pack_str(json, "host", s->host);
	pack_str(json, "state", state_name(s));
	if (s->why.kind) {
		pack_map(json, "reason");
		pack_str(json, "kind", error_kind_name(s->why.kind));
		pack_str(json, "message", s->why.message);
		pack_end(json);
		return;
	}
	pack_int(json, "terminals", s->terminals);
	pack_int(json, "working", s->working);
	pack_int(json, "awaiting", s->awaiting);
	pack_str(json, "build", *s->build ? s->build : NULL);
	pack_int(json, "parked", s->parked);
	if (awaits_upgrade(s))
		pack_str(json, "upgradeWaiting", build_id);
}

static void print_json(const struct host_status *statuses, size_t count)
{
	AUTO(pack_free) struct pack json = { 0 };
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked unpacked = { 0 };

	pack_list(&json, "hosts");
	for (size_t i = 0; i < count; i++) {
		pack_map(&json, NULL);
		pack_status(&statuses[i], &json);
		pack_end(&json);
	}
	output_json(value_get(value_unpack(pack_finish(&json), &unpacked), "hosts"));
}

static void print_row(int width, const char *host, const char *rest)
{
	AUTO(freep) char *row = xasprintf("%-*s  %s", width, host, rest);
	AUTO(buf_free) struct buf line = { 0 };

	utf8_printable(&line, bytes_of(row));
	output_line(buf_bytes(&line));
}

static void add_counts(const struct host_status *s, struct buf *out)
{
	const char *kolu = remote_kolu(&(struct remote){ .host = s->host });
	bool has_notes = s->parked || awaits_upgrade(s);

	buf_printf(out, "%-9" PRId64 "  %-7" PRId64 "  %-*" PRId64, s->terminals, s->working,
	           has_notes ? (int)strlen("AWAITING") : 0, s->awaiting);
	if (s->parked)
		buf_printf(out, "  %" PRId64 " parked: `%s restore`", s->parked, kolu);
	if (awaits_upgrade(s))
		buf_printf(out, "  another build: `%s upgrade`", kolu);
}

static void print_status(int width, const struct host_status *s)
{
	AUTO(freep) char *prefix = xasprintf("%s: ", s->host);
	const char *why =
	        s->why.message + (starts_with(s->why.message, prefix) ? strlen(prefix) : 0);
	AUTO(buf_free) struct buf rest = { 0 };

	buf_printf(&rest, "%-5s  ", state_name(s));
	if (s->why.kind)
		buf_puts(&rest, why);
	else
		add_counts(s, &rest);
	print_row(width, s->host, buf_str(&rest));
}

/* The hosts are asked concurrently, and each row is printed as its answer comes. */
static int list(struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv hosts = { 0 };
	bool json = flag_value(in, "json");
	int width = strlen("HOST"), done[2];

	if (hosts_load(&hosts, err) < 0)
		return -1;
	if (pipe2(done, O_CLOEXEC) < 0)
		return FAIL_SYSTEM(err, "cannot ask the hosts");
	AUTO(closep) int reader = done[0], writer = done[1];
	fd_limit_raise();
	for (size_t i = 0; i < hosts.count; i++)
		width = MAX(width, (int)strlen(hosts.items[i]));
	if (!json && hosts.count)
		print_row(width, "HOST", "STATE  TERMINALS  WORKING  AWAITING");
	else if (!json)
		output_line(bytes_of("no hosts."));
	AUTO(freep) struct host_status *statuses = xcalloc(hosts.count + 1, sizeof *statuses);
	for (size_t started = 0, finished = 0; finished < hosts.count; finished++) {
		void *status;

		for (; started < MIN(hosts.count, finished + THREADS_MAX); started++) {
			statuses[started] =
			        (struct host_status){ hosts.items[started], .done_fd = writer };
			thread_spawn(query_thread, &statuses[started]);
		}
		if (TEMP_FAILURE_RETRY(read(reader, &status, sizeof status)) != sizeof status)
			abort();
		if (!json)
			print_status(width, status);
	}
	if (json)
		print_json(statuses, hosts.count);
	return 0;
}

/* A host that cannot be reached now is listed all the same. */
static int add(const struct invocation *in, const char *host, struct error *err)
{
	struct endpoint endpoint;
	struct error why;

	if (endpoint_choose(NULL, NULL, host, &endpoint, err) < 0)
		return -1;
	int added = hosts_set(host, true, err);
	if (added < 0)
		return -1;
	output_trailer(in, added ? "added %s" : "%s was listed already", host);
	AUTO(rpc_close) struct rpc_client padi = rpc_new(&endpoint, DAEMON_PADI);
	padi.starting = START_NEVER;
	if (rpc_open(&padi, &why) < 0 && why.kind != ERR_NOT_RUNNING)
		output_complaint("%s", why.message);
	return 0;
}

static int remove_host(const struct invocation *in, const char *host, struct error *err)
{
	int removed = hosts_set(host, false, err);

	if (removed == 0)
		return FAIL(err, ERR_USAGE, "'%.80s' is not listed; see `kolu host ls`", host);
	if (removed > 0)
		output_trailer(in, "removed %s; whatever runs there runs on", host);
	return MIN(removed, 0);
}

static int run(struct invocation *in, struct error *err)
{
	const char *action = in->words.items[0], *host = in->words.items[1];

	if (flag_value(in, "host"))
		return FAIL(err, ERR_USAGE,
		            "the list of hosts is this machine's; leave out --host");
	if (streq(action, "ls") && !host)
		return list(in, err);
	if (streq(action, "add") && host)
		return add(in, host, err);
	if (streq(action, "rm") && host)
		return remove_host(in, host, err);
	return FAIL(err, ERR_USAGE, "usage: kolu host add HOST | rm HOST | ls");
}

COMMAND(host, GROUP_REMOTE, 20) = {
	.words = { "add HOST | rm HOST | ls", .min = 1, .max = 2 },
	.summary = "Keep a list of hosts, and see how all of them are doing",
	.details =
	        "HOST is an alias from your ssh config, or user@host. add copies kolu there. rm\n"
	        "ends nothing. --host works with any host, listed or not.",
	.example = "kolu host add build-box && kolu host ls",
	.flags = FLAGS(JSON_FLAG),
	.run = run,
};
