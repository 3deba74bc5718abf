/* `kolu kill`. */
#include <inttypes.h>

#include "clients/common/output.h"
#include "proto/lib/clock.h"

struct kill_target {
	struct message terminal;
	struct message answer; /* to the kill, whether a result or a refusal */
};

static void target_free(struct kill_target *t)
{
	message_free(&t->terminal);
	message_free(&t->answer);
}

static void report_killed(struct invocation *in, value *killed)
{
	output_json_keys(in, killed, WORDS("id", "pid"));
	output_warning(in, killed, "warning");
	output_trailer(in, "killed %.8s (pid %" PRId64 ")", result_id(killed),
	               value_int(killed, "pid", 0));
}

/* Fails only if some answers are missing. */
static int send_kills(struct rpc_client *padi, struct kill_target *targets, size_t count,
                      struct error *err)
{
	uint32_t first_id = padi->last_id + 1;

	for (size_t i = 0; i < count; i++) {
		AUTO(pack_free) struct pack args = { 0 };

		pack_str(&args, "id", result_id(targets[i].terminal.body));
		if (rpc_send(padi, VERB_KILL, &args, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < count; i++) {
		AUTO(message_free) struct message reply = { 0 };
		int rc = rpc_receive(padi, clock_now_ms() + RPC_ANSWER_MS, &reply, err);
		struct message *answer = rc < 0 ? &padi->refusal : &reply;

		if (padi->fd < 0)
			return -1;
		if (answer->id - first_id >= count)
			return FAIL(err, ERR_INCOMPATIBLE, "padi answered what was not asked");
		targets[answer->id - first_id].answer = *answer;
		*answer = (struct message){ 0 };
	}
	return 0;
}

/* For a kill whose answer was lost with the connection. The first try may have succeeded. */
static int kill_again(struct invocation *in, value *terminal, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	if (rpc_call_on(&in->padi, VERB_KILL, result_id(terminal), &reply, err) < 0 &&
	    err->kind != ERR_UNKNOWN_TERMINAL)
		return -1;
	report_killed(in, reply.body ? reply.body : terminal);
	return 0;
}

/* The kills are pipelined, so that they share one grace period and one rewrite of the databases. */
static int kill_together(struct invocation *in, struct kill_target *targets, size_t count,
                         struct error *err)
{
	int rc = send_kills(&in->padi, targets, count, err);

	if (rc < 0 && err->kind == ERR_CLOSED)
		rc = rpc_reopen(&in->padi, err);
	for (size_t i = 0; i < count; i++) {
		const struct message *answer = &targets[i].answer;
		bool is_answered = answer->zone != NULL;

		if (is_answered && !answer->error)
			report_killed(in, answer->body);
		else if (rc == 0 && is_answered)
			rc = -rpc_failed(&in->padi, answer, err);
		else if (rc == 0)
			rc = kill_again(in, targets[i].terminal.body, err);
	}
	return rc;
}

/* All ids are resolved first: once a terminal has gone, its name may match the id of another. */
static int run(struct invocation *in, struct error *err)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID");
	struct kill_target own = { 0 }; /* killed last, as its hang-up ends this command */
	struct kill_target *others = xcalloc(in->words.count, sizeof *others);
	AUTO(strv_free) struct strv seen = { 0 };
	size_t count = 0;
	int rc = 0;

	for (size_t i = 0; i < in->words.count; i++) {
		struct message found = { 0 };

		if ((rc = rpc_call_on(&in->padi, VERB_GET, in->words.items[i], &found, err)) < 0)
			break;
		const char *id = result_id(found.body);
		if (strv_has(&seen, id)) {
			message_free(&found);
			continue;
		}
		strv_add(&seen, id);
		(inside && streq(inside, id) ? &own : &others[count++])->terminal = found;
	}
	if (rc == 0)
		rc = kill_together(in, others, count, err);
	if (rc == 0 && own.terminal.body)
		rc = kill_together(in, &own, 1, err);
	for (size_t i = 0; i < count; i++)
		target_free(&others[i]);
	target_free(&own);
	free(others);
	return rc;
}

COMMAND(kill, GROUP_TERMINALS, 80) = {
	.words = { "ID...", .min = 1, .max = WORDS_ANY },
	.id = ID_MODIFIED,
	.summary = "End terminals and remove them",
	.details = "Their processes get a hang-up, and those still there after 2 s are killed.\n"
	           "If any ID names no terminal, none is ended.",
	.example = "kolu kill build",
	.flags = FLAGS(JSON_FLAG),
	.run = run,
};
