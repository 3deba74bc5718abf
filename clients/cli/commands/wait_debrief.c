/* `kolu wait` and `kolu debrief`. */
#include <inttypes.h>

#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/lib/id.h"
#include "proto/verbs/agent_phase.h"
#include "proto/verbs/pattern.h"

static const char CONDITIONS[] =
        "idle:MS, match:PATTERN, exit, or a list of working, awaiting and waiting";

static int pack_states(const char *until, struct pack *args, struct error *err)
{
	unsigned phases = 0;

	if (phase_parse(bytes_of(until), &phases, err) < 0)
		return FAIL(err, ERR_USAGE, "--until takes %s, not '%.80s'", CONDITIONS, until);
	pack_list(args, "until");
	for (unsigned phase = PHASE_WORKING; phase <= PHASE_WAITING; phase <<= 1)
		if (phases & phase)
			pack_str(args, NULL, phase_name(phase));
	pack_end(args);
	return VERB_WAIT_AGENT;
}

/* Returns the verb, or -1. */
static int pack_condition(const struct invocation *in, const char *until, struct pack *args,
                          struct error *err)
{
	int64_t ms;

	if (!until)
		return FAIL(err, ERR_USAGE, "wait needs --until %s", CONDITIONS);
	if (starts_with(until, "match:")) {
		struct bytes source = bytes_of(until + strlen("match:"));
		struct pattern *pattern = pattern_new(source, err);

		if (!pattern)
			return -1;
		pattern_free(pattern);
		pack_bin(args, "pattern", source);
		return flag_pack_number(in, "since", 0, INT64_MAX, args, "since", err) < 0
		               ? -1
		               : VERB_WAIT_MATCH;
	}
	if (flag_value(in, "since"))
		return FAIL(err, ERR_USAGE, "--since goes with --until match:PATTERN");
	if (streq(until, "exit"))
		return VERB_WAIT_EXIT;
	if (!starts_with(until, "idle:"))
		return pack_states(until, args, err);
	if (parse_number(until + strlen("idle:"), "the milliseconds of idle:MS", 1, INT32_MAX, &ms,
	                 err) < 0)
		return -1;
	pack_int(args, "idleMs", ms);
	return VERB_WAIT_IDLE;
}

static struct pack pack_result(const char *id, const char *result)
{
	struct pack json = { 0 };

	pack_str(&json, "id", id);
	pack_str(&json, "result", result);
	return json;
}

/* The wire nests these fields under `met`; the command line does not. */
static void print_json(value *answer)
{
	static const char *const FIELDS[] = { "id",        "result",      "fired",
		                              "elapsedMs", "matchedLine", "agent",
		                              "exit",      "screen",      "outputLost" };
	AUTO(pack_free) struct pack json = { 0 };

	for (size_t i = 0; i < COUNT(FIELDS); i++) {
		value *v = value_get(answer, FIELDS[i]);

		pack_value(&json, FIELDS[i],
		           v ? v : value_get(value_get(answer, "met"), FIELDS[i]));
	}
	output_json_pack(&json);
}

static void report_met(const struct invocation *in, const char *id, value *met)
{
	AUTO(freep) char *line = value_strdup(met, "matchedLine");
	value *agent = value_get(met, "agent");
	AUTO(freep) char *question = value_strdup(agent, "question");
	struct exit_info exit_info = value_exit(met, "exit");
	int64_t ms = value_int(met, "elapsedMs", 0);

	if (agent)
		output_trailer(in, "%.8s %s after %" PRId64 " ms%s%.200s", id,
		               phase_name(phase_of_state(value_bytes(agent, "state"))), ms,
		               question ? " · " : "", question ? question : "");
	else if (line)
		output_trailer(in, "%.8s matched after %" PRId64 " ms · %.200s", id, ms, line);
	else if (exit_info.kind == EXIT_BY_CODE || exit_info.kind == EXIT_BY_SIGNAL)
		output_trailer(in, "%.8s exited · %s %d", id,
		               exit_info.kind == EXIT_BY_CODE ? "code" : "signal", exit_info.value);
	else if (exit_info.kind == EXIT_NOT_KNOWN)
		output_trailer(in, "%.8s exited · status unknown", id);
	else
		output_trailer(in, "%.8s idle after %" PRId64 " ms", id, ms);
}

static int report(const struct invocation *in, const char *until, const char *id, value *answer)
{
	struct bytes screen = value_bytes(value_get(answer, "met"), "screen");

	if (flag_value(in, "json"))
		print_json(answer);
	else if (screen.len)
		output_line(screen);
	if (value_bool(answer, "outputLost"))
		output_loss(in, "some output was not searched");
	if (value_is(answer, "result", "met")) {
		report_met(in, id, value_get(answer, "met"));
		return 0;
	}
	bool timeout = value_is(answer, "result", "timeout");
	if (!flag_value(in, "json"))
		output_complaint("%s after %" PRId64 " ms, waiting for %.200s in %.8s",
		                 timeout ? "timed out" : "the terminal ended or slept",
		                 value_int(answer, "elapsedMs", 0), until, id);
	return timeout ? EXIT_TIMEOUT : EXIT_GONE;
}

static int report_failure(const struct invocation *in, const char *id, struct error *err)
{
	/* The terminal existed when the wait began, so it has been killed since. */
	bool gone = err->kind == ERR_UNKNOWN_TERMINAL;
	AUTO(pack_free) struct pack json = pack_result(id, gone ? "gone" : "closed");

	if (gone)
		pack_int(&json, "elapsedMs", 0);
	else
		pack_str(&json, "error", err->message);
	if (flag_value(in, "json"))
		output_json_pack(&json);
	output_complaint("%s", gone ? "the terminal has been removed" : err->message);
	return gone ? EXIT_GONE : 1;
}

/* `until` is a condition as --until spells it, and args holds the further arguments. */
static int wait_until(struct invocation *in, const char *until, struct pack *args,
                      struct error *err)
{
	AUTO(message_free) struct message terminal = { 0 }, reply = { 0 };
	int64_t timeout_ms = 0;
	char id[ID_SIZE];

	int verb = pack_condition(in, until, args, err);
	if (verb < 0 || flag_duration(in, "timeout", 1, &timeout_ms, err) < 0)
		return -1;
	/* Resolve the id and the starting offset first, so that a retry is the same wait. */
	if (rpc_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0)
		return -1;
	id_copy(id, result_id(terminal.body));
	pack_str(args, "id", id);
	pack_bool(args, "uncut", true);
	if (timeout_ms)
		pack_int(args, "timeoutMs", timeout_ms);
	if (!flag_value(in, "since"))
		pack_value(args, "since", value_get(terminal.body, "offset"));

	AUTO(pack_free) struct pack interrupted = pack_result(id, "interrupted");
	output_on_interrupt(flag_value(in, "json") ? &interrupted : NULL);
	int rc = rpc_call(&in->padi, (enum verb_id)verb, args,
	                  timeout_ms ? timeout_ms + RPC_ANSWER_MS : RPC_FOREVER, &reply, err);
	output_on_interrupt(NULL);
	return rc < 0 ? report_failure(in, id, err) : report(in, until, id, reply.body);
}

static int run_wait(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	int64_t settled_ms = 0;

	if (flag_duration(in, "settled", 1, &settled_ms, err) < 0 ||
	    flag_pack_number(in, "snapshot", 1, INT32_MAX, &args, "screenTail", err) < 0)
		return -1;
	if (settled_ms)
		pack_int(&args, "settledMs", settled_ms);
	return wait_until(in, flag_value(in, "until"), &args, err);
}

COMMAND(wait, GROUP_IO, 30) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Wait for an agent's state, silence, matching output, or the end",
	.details = "Exits 0 when that comes, 2 on the timeout, and 3 if the terminal ends first.",
	.example = "kolu wait build --until 'match:passed|FAILED' --timeout 60s",
	.flags = FLAGS(
	        { "until", "WHAT",
	          "idle:MS, match:PATTERN (PCRE2), exit, or states: working,awaiting,waiting",
	          false },
	        { "settled", "D", "also wait for this long a silence", false },
	        { "snapshot", "N", "then print the last N lines", false }, TIMEOUT_FLAG,
	        { "since", "OFFSET", "match from this offset, as `send --json` gives it", false },
	        JSON_FLAG),
	.run = run_wait,
};

enum { QUIET_MS = 15000, TAIL_LINES = 40 };

static int run_debrief(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	int64_t quiet_ms = clock_env_ms("KOLU_TEST_DEBRIEF_QUIET_MS", QUIET_MS);

	/* Of a repeated key, the last counts. */
	pack_int(&args, "screenTail", TAIL_LINES);
	if (flag_duration(in, "quiet", 1, &quiet_ms, err) < 0 ||
	    flag_pack_number(in, "tail", 1, INT32_MAX, &args, "screenTail", err) < 0)
		return -1;
	pack_int(&args, "settledMs", quiet_ms);
	return wait_until(in, "awaiting,waiting", &args, err);
}

COMMAND(debrief, GROUP_AGENTS, 20) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Wait until an agent has stopped and gone quiet, then print its screen",
	.details = "The same as `wait --until awaiting,waiting --settled QUIET --snapshot TAIL`.",
	.example = "kolu debrief worker --quiet 3s",
	.flags = FLAGS({ "quiet", "D", "the silence to wait for (default: 15s)", false },
	               { "tail", "N", "the lines to print (default: 40)", false }, TIMEOUT_FLAG,
	               JSON_FLAG),
	.run = run_debrief,
};
