/* `kolu watch`: a loop of long polls, each of which continues from the cursor of the last. */
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/fleet/all_hosts.h"
#include "clients/cli/summary.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "clients/remote/hosts.h"
#include "proto/lib/clock.h"
#include "proto/lib/rate.h"
#include "proto/lib/thread.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/agent_phase.h"
#include "proto/verbs/watch_terminal_ids.h"
#include "proto/wire/json.h"

enum { STARTS_MAX = 10 /* of all the daemons, between two replies */ };
enum { HOST_RETRY_MS = 500, HOST_RETRY_MAX_MS = 60000 };

/* With --all-hosts, each other host has a thread. */
static pthread_mutex_t printing = PTHREAD_MUTEX_INITIALIZER;

struct watch_request {
	const char *host; /* with --all-hosts; else NULL */
	enum verb_id verb;
	struct strv ids, ignored;
	const char *self; /* NULL unless it is to be ignored */
	unsigned phases;
	int64_t held_ms, nag_ms, heartbeat_ms;
	int64_t after;  /* -1 at the start */
	bool wants_all; /* --since 0, so no events count as missing */
};

static void watch_request_free(struct watch_request *r)
{
	strv_free(&r->ids);
	strv_free(&r->ignored);
}

static int read_request(const struct invocation *in, struct watch_request *r, struct error *err)
{
	const char *states = flag_value(in, "states"), *since = flag_value(in, "since");
	char id[ID_SIZE];

	r->after = -1;
	r->verb = states || flag_value(in, "held-for") || flag_value(in, "nag")
	                  ? VERB_WATCH_STATES
	                  : VERB_WATCH_CHANGES;
	if (in->words.count)
		strv_add(&r->ids, in->words.items[0]);
	flag_values(in, "ignore", &r->ignored);
	if (flag_value(in, "ignore-self") &&
	    streq_ptr(r->host ? r->host : LOCAL_HOST, LOCAL_HOST)) {
		const char *self = getenv("KAVAL_TERMINAL_ID");

		r->self = self ? self : "";
		if (watch_id_self(bytes_of(r->self), id, err) < 0)
			return -1;
	}
	if ((states && phase_parse(bytes_of(states), &r->phases, err) < 0) ||
	    flag_duration(in, "held-for", 0, &r->held_ms, err) < 0 ||
	    flag_duration(in, "nag", 1, &r->nag_ms, err) < 0 ||
	    flag_duration(in, "heartbeat", 1, &r->heartbeat_ms, err) < 0)
		return -1;
	if (since && parse_number(since, "--since", 0, INT64_MAX, &r->after, err) < 0)
		return -1;
	r->wants_all = !r->after;
	return 0;
}

static void pack_request(const struct watch_request *r, struct pack *args)
{
	if (r->after >= 0)
		pack_int(args, "after", r->after);
	if (r->ids.count)
		pack_strv(args, "ids", &r->ids);
	pack_strv(args, "ignoreIds", &r->ignored);
	if (r->self) {
		pack_bool(args, "ignoreSelf", true);
		pack_str(args, "self", r->self);
	}
	if (r->phases) {
		pack_list(args, "states");
		for (unsigned phase = PHASE_WORKING; phase <= PHASE_WAITING; phase <<= 1)
			if (r->phases & phase)
				pack_str(args, NULL, phase_name(phase));
		pack_end(args);
	}
	if (r->held_ms)
		pack_int(args, "heldForMs", r->held_ms);
	if (r->nag_ms)
		pack_int(args, "nagMs", r->nag_ms);
}

/* Later polls use whole ids, as a name or a prefix can come to mean another terminal. */
static void advance(struct watch_request *r, value *reply)
{
	watch_request_free(r);
	value_strv(value_get(reply, "filter"), "ids", &r->ids);
	value_strv(value_get(reply, "filter"), "ignoreIds", &r->ignored);
	r->self = NULL;
	r->wants_all = false;
	r->after = value_int(reply, "cursor", 0);
}

static void add_field(struct buf *line, struct bytes text)
{
	buf_puts(line, "  ");
	utf8_printable(line, text.len ? text : bytes_of("—"));
}

static void format_text(value *event, struct buf *line)
{
	int64_t at = value_int(event, "at", clock_epoch_ms());
	struct bytes id = value_bytes(event, "id");
	time_t seconds = at / 1000;
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	buf_printf(line, "%02d:%02d:%02d  %-8.*s", local.tm_hour, local.tm_min, local.tm_sec,
	           (int)MIN(id.len, 8), id.ptr);
	if (value_is(event, "kind", "terminal")) {
		add_field(line, value_bytes(event, "state"));
		add_field(line, bytes_of(summary_repository(event)));
		add_field(line, bytes_of(summary_agent(event)));
		buf_puts(line, value_bool(event, "live") ? "  ●" : "");
	} else if (value_is(event, "kind", "activity")) {
		buf_puts(line, value_bool(event, "activity") ? "  ● busy" : "  ○ idle");
	} else if (value_is(event, "kind", "removed")) {
		buf_puts(line, "  (gone)");
	} else {
		add_field(line, value_bytes(event, "kind"));
	}
	if (value_get(event, "since")) {
		add_field(line, value_bytes(event, "state"));
		if (value_is(event, "state", "waiting") && value_get(event, "outcome") &&
		    !value_is(event, "outcome", "done"))
			buf_printf(line, " · %s",
			           summary_line(value_bytes(event, "outcome"), SIZE_MAX));
		buf_puts(line, "  ");
		duration_format(at - value_int(event, "since", at), line);
		if (value_get(event, "intent"))
			add_field(line, value_bytes(event, "intent"));
	}
	if (value_get(event, "host")) {
		buf_puts(line, "  @");
		utf8_printable(line, value_bytes(event, "host"));
	}
	if (value_get(event, "name")) {
		buf_puts(line, "  [");
		utf8_printable(line, value_bytes(event, "name"));
		buf_byte(line, ']');
	}
}

static void print_event(const struct invocation *in, const char *host, value *event)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	AUTO(pack_free) struct pack with_host = { 0 };

	if (host) {
		all_hosts_pack(&with_host, host, event);
		event = value_unpack(pack_finish(&with_host), &room);
	}
	AUTO(buf_free) struct buf line = { 0 };
	AUTO(json_decrefp) json_t *json = flag_value(in, "json") ? json_from_value(event) : NULL;

	if (json)
		json_append(&line, json, false);
	else
		format_text(event, &line);
	output_line(buf_bytes(&line));
}

static void print_heartbeat(const struct invocation *in, const char *host)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };
	AUTO(pack_free) struct pack event = { 0 };

	pack_str(&event, "kind", "heartbeat");
	pack_int(&event, "at", clock_epoch_ms());
	print_event(in, host, value_unpack(pack_finish(&event), &map));
}

static void print_reply(const struct invocation *in, const struct watch_request *r, value *reply)
{
	value *warnings = value_get(reply, "warnings"), *events = value_get(reply, "events");

	for (size_t i = 0; i < value_count(warnings); i++)
		output_warning(in, value_at(warnings, i), NULL);
	if (value_bool(reply, "reset") && !r->wants_all)
		output_complaint("the events after %" PRId64 " are not kept for these flags, so "
		                 "some may be missing; starting again from how things are now",
		                 r->after);
	for (size_t i = 0; i < value_count(events); i++)
		print_event(in, r->host, value_at(events, i));
}

/* A padi that was killed leaves its socket behind, and is started again. One that the user stopped
 * is not, unless terminals are running. */
static int call_padi(struct rpc_client *padi, enum verb_id verb, struct pack *args, int timeout_ms,
                     struct message *reply, struct error *err)
{
	int64_t limit_ms = timeout_ms ? (int64_t)timeout_ms + RPC_ANSWER_MS : RPC_FOREVER;

	padi->checks = RPC_CHECKS_ONCE;
	for (int tries = 1;; tries++) {
		padi->starting = START_ALWAYS;
		if (rpc_open(padi, err) < 0)
			return -1;
		AUTO(freep) char *socket = value_strdup(padi->hello.body, "socket");
		padi->starting = START_IF_KILLED;
		if (rpc_call(padi, verb, args, limit_ms, reply, err) == 0)
			return 0;
		/* The heartbeat's timeout must not limit how long the network may be down. */
		if (timeout_ms && endpoint_is_network_down(padi->endpoint, err) &&
		    rpc_reopen(padi, err) == 0) {
			tries = 0;
			continue;
		}
		if (err->kind != ERR_CLOSED || padi->endpoint->socket ||
		    !endpoint_sees_caller(padi->endpoint) || !socket || access(socket, F_OK) < 0 ||
		    tries == STARTS_MAX)
			return -1;
	}
}

/* Returns only on failure. A heartbeat is printed only after a reply, so it proves that padi is
 * serving too. */
static int follow(struct invocation *in, struct watch_request *r, struct error *err)
{
	int64_t heartbeat_due_ms = clock_now_ms();

	for (bool first = true;; first = false) {
		AUTO(message_free) struct message reply = { 0 };
		AUTO(pack_free) struct pack args = { 0 };
		int timeout_ms = first             ? 1
		                 : r->heartbeat_ms ? MAX(clock_left_ms(heartbeat_due_ms), 1)
		                                   : 0;

		pack_request(r, &args);
		if (timeout_ms)
			pack_int(&args, "timeoutMs", timeout_ms);
		if (call_padi(&in->padi, r->verb, &args, timeout_ms, &reply, err) < 0)
			return -1;
		int64_t now_ms = clock_now_ms();

		pthread_mutex_lock(&printing);
		if (r->heartbeat_ms && now_ms >= heartbeat_due_ms) {
			print_heartbeat(in, r->host);
			heartbeat_due_ms = now_ms + r->heartbeat_ms;
		}
		print_reply(in, r, reply.body);
		pthread_mutex_unlock(&printing);
		advance(r, reply.body);
		if (first && streq(r->host ? r->host : LOCAL_HOST, LOCAL_HOST))
			output_exit_when_pipe_closes();
	}
}

/* A host that fails is tried again, and goes on from its last event. A refused login is not. */
static void *follow_host(void *context)
{
	struct invocation *in = context;
	struct watch_request r = { .host = in->endpoint.remote.host };
	int64_t reported_after = INT64_MIN, pause_ms = 0;
	struct error err;

	read_request(in, &r, &err);
	do {
		poll(NULL, 0, (int)pause_ms);
		follow(in, &r, &err);
		if (r.after != reported_after) {
			output_complaint("not watching %s for now: %s", r.host, err.message);
			pause_ms = 0;
		}
		reported_after = r.after;
		pause_ms = backoff_next_ms(pause_ms, HOST_RETRY_MS, HOST_RETRY_MAX_MS);
	} while (err.kind != ERR_HOST_LOGIN && err.kind != ERR_HOST_KEY);
	return NULL;
}

/* The threads, and what they use, last as long as the process. */
static int follow_listed_hosts(const struct invocation *in, struct error *err)
{
	static struct strv hosts;

	if (in->words.count || flag_value(in, "since"))
		return FAIL(err, ERR_USAGE,
		            "an ID and --since belong to one host; leave out --all-hosts");
	if (hosts_load(&hosts, err) < 0)
		return -1;
	for (size_t i = 0; i < hosts.count; i++) {
		struct endpoint endpoint;

		if (endpoint_choose(NULL, NULL, hosts.items[i], &endpoint, err) < 0) {
			output_complaint("%s", err->message);
			continue;
		}
		struct invocation *copy = xcalloc(1, sizeof *copy);

		*copy = *in;
		copy->endpoint = endpoint;
		copy->endpoint.remote.interactive = false;
		copy->endpoint.remote.no_upload = true;
		copy->padi = rpc_new(&copy->endpoint, DAEMON_PADI);
		thread_spawn(follow_host, copy);
	}
	return 0;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(watch_request_free)
	struct watch_request r = { .host = flag_value(in, "all-hosts") ? LOCAL_HOST : NULL };

	if (all_hosts_check(in, err) < 0 || read_request(in, &r, err) < 0 ||
	    (r.host && follow_listed_hosts(in, err) < 0))
		return -1;
	return follow(in, &r, err);
}

COMMAND(watch, GROUP_AGENTS, 40) = {
	.words = { "[ID]", .max = 1 },
	.summary = "Follow changes to terminals, or agents that need attention",
	.details = "With --states, --held-for or --nag it reports agents that enter and hold a\n"
	           "state; otherwise every change. It carries on when the daemons restart.\n"
	           "A duration D is digits and then ms (the default), s, m, h or d.",
	.example = "kolu watch --states awaiting --held-for 10s --nag 5m --ignore-self",
	.flags = FLAGS(
	        { "states", "LIST", "of working, awaiting, waiting (default: the last two)",
	          false },
	        { "held-for", "D", "report a state once it has lasted this long", false },
	        { "nag", "D", "report it again at this interval while it lasts", false },
	        { "heartbeat", "D", "print a line at this interval while padi answers", false },
	        { "ignore", "ID", "never report this terminal", true },
	        { "ignore-self", NULL, "never report the terminal that this runs in", false },
	        { "since", "SEQ", "carry on after the event with this seq", false }, ALL_HOSTS_FLAG,
	        { "json", NULL, "print each event as a line of JSON", false }),
	.run = run,
};
