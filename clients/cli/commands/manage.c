/* The verbs that change terminals and print no data. */
#include <inttypes.h>

#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

/* The id is resolved first: after a rename, a retry might find another by that word. */
static int change(struct invocation *in, enum verb_id verb, struct pack *args,
                  struct message *reply, struct error *err)
{
	AUTO(message_free) struct message terminal = { 0 };

	if (link_call_on(&in->padi, VERB_GET, in->words.items[0], &terminal, err) < 0)
		return -1;
	pack_value(args, "id", value_get(terminal.body, "id"));
	if (link_call(&in->padi, verb, args, LINK_ANSWER_MS, reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply->body);
	return 0;
}

struct target {
	struct message terminal;
	struct message answer; /* to the kill, whether a result or a refusal */
};

static void target_free(struct target *t)
{
	message_free(&t->terminal);
	message_free(&t->answer);
}

static void report_killed(struct invocation *in, value *killed)
{
	AUTO(pack_free) struct pack json = { 0 };
	AUTO(freep) char *warning = value_strdup(killed, "warning");

	pack_value(&json, "id", value_get(killed, "id"));
	pack_value(&json, "pid", value_get(killed, "pid"));
	if (flag_value(in, "json"))
		output_json_pack(&json);
	if (warning)
		output_complaint("%s", warning);
	output_trailer(in, "killed %.8s (pid %" PRId64 ")", result_id(killed),
	               value_int(killed, "pid", 0));
}

/* Fails only if some answers are missing. */
static int send_kills(struct link *padi, struct target *targets, size_t count, struct error *err)
{
	uint32_t first_id = padi->last_id + 1;

	for (size_t i = 0; i < count; i++) {
		AUTO(pack_free) struct pack args = { 0 };

		pack_str(&args, "id", result_id(targets[i].terminal.body));
		if (link_post(padi, VERB_KILL, &args, err) < 0)
			return -1;
	}
	for (size_t i = 0; i < count; i++) {
		AUTO(message_free) struct message reply = { 0 };
		int rc = link_take(padi, clock_now_ms() + LINK_ANSWER_MS, &reply, err);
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

/* After the connection was lost. The first try may have done it. */
static int kill_again(struct invocation *in, value *terminal, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };

	if (link_call_on(&in->padi, VERB_KILL, result_id(terminal), &reply, err) < 0 &&
	    err->kind != ERR_UNKNOWN_TERMINAL)
		return -1;
	report_killed(in, reply.body ? reply.body : terminal);
	return 0;
}

/* All at once, so that they share the grace period and padi's rewriting of its databases. */
static int kill_together(struct invocation *in, struct target *targets, size_t count,
                         struct error *err)
{
	int rc = send_kills(&in->padi, targets, count, err);

	if (rc < 0 && err->kind == ERR_CLOSED)
		rc = link_reopen(&in->padi, err);
	for (size_t i = 0; i < count; i++) {
		const struct message *answer = &targets[i].answer;

		if (answer->zone && !answer->error)
			report_killed(in, answer->body);
		else if (rc == 0 && answer->zone)
			rc = -message_failed(answer, err);
		else if (rc == 0)
			rc = kill_again(in, targets[i].terminal.body, err);
	}
	return rc;
}

/* All are resolved first: once a terminal has gone, its name may be a prefix of another's id. */
static int run_kill(struct invocation *in, struct error *err)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID");
	struct target own = { 0 }; /* last, as its hang-up ends this command */
	struct target *others = xcalloc(in->words.count, sizeof *others);
	AUTO(strv_free) struct strv seen = { 0 };
	size_t count = 0;
	int rc = 0;

	for (size_t i = 0; i < in->words.count; i++) {
		struct message found = { 0 };

		if ((rc = link_call_on(&in->padi, VERB_GET, in->words.items[i], &found, err)) < 0)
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
	if (rc == 0 && own.terminal.zone)
		rc = kill_together(in, &own, 1, err);
	for (size_t i = 0; i < count; i++)
		target_free(&others[i]);
	target_free(&own);
	free(others);
	return rc;
}

static int run_detach(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (change(in, VERB_DETACH, &args, &reply, err) < 0)
		return -1;
	int64_t viewers = value_int(reply.body, "viewers", 0);
	output_trailer(in, "detached %" PRId64 " viewer%s from %.8s", viewers,
	               viewers == 1 ? "" : "s", result_id(reply.body));
	return 0;
}

static int run_resize(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (pack_size(in->words.items[1], &args, err) < 0 ||
	    change(in, VERB_RESIZE, &args, &reply, err) < 0)
		return -1;
	output_trailer(in, "resized %.8s to %s", result_id(reply.body), in->words.items[1]);
	return 0;
}

static int run_rename(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	pack_exact(&args, "name", in->words.items[1]);
	if (change(in, VERB_RENAME, &args, &reply, err) < 0)
		return -1;
	output_trailer(in, "renamed %.8s to %s", result_id(reply.body), in->words.items[1]);
	return 0;
}

COMMAND(kill) = {
	.name = "kill",
	.order = { GROUP_TERMINALS, 80 },
	.words = { "ID...", .min = 1, .max = WORDS_ANY },
	.id = ID_MODIFIED,
	.summary = "End terminals and remove them",
	.details = "Their processes get a hang-up, and those still there after 2 s are killed.\n"
	           "If any ID names no terminal, none is ended.",
	.example = "kolu kill build",
	.flags = FLAGS(JSON_FLAG),
	.run = run_kill,
};

COMMAND(detach) = {
	.name = "detach",
	.order = { GROUP_TERMINALS, 50 },
	.words = { "ID", .min = 1, .max = 1 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Detach every viewer of a terminal, which goes on running",
	.example = "kolu detach \"$KAVAL_TERMINAL_ID\"    # from inside it",
	.flags = FLAGS(JSON_FLAG),
	.run = run_detach,
};

COMMAND(resize) = {
	.name = "resize",
	.order = { GROUP_TERMINALS, 60 },
	.words = { "ID COLSxROWS", .min = 2, .max = 2 },
	.id = ID_ACTIVE | ID_MODIFIED,
	.summary = "Set a terminal's size",
	.details = "It stays until a viewer attaches or types.",
	.example = "kolu resize build 120x40",
	.flags = FLAGS(JSON_FLAG),
	.run = run_resize,
};

COMMAND(rename) = {
	.name = "rename",
	.order = { GROUP_TERMINALS, 70 },
	.words = { "ID NAME", .min = 2, .max = 2 },
	.id = ID_MODIFIED,
	.summary = "Give a terminal a name, to use in place of its id",
	.example = "kolu rename 3f2a build",
	.flags = FLAGS(JSON_FLAG),
	.run = run_rename,
};
