/* The verbs that change terminals and print no data. */
#include <inttypes.h>

#include "clients/cli/arguments.h"
#include "clients/cli/output.h"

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

static int kill_one(struct invocation *in, value *terminal, struct error *err)
{
	AUTO(freep) char *id = value_strdup(terminal, "id");
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack json = { 0 };
	value *killed = terminal; /* if a first try, whose answer was lost, did it */

	if (link_call_on(&in->padi, VERB_KILL, id, &reply, err) == 0)
		killed = reply.body;
	else if (!in->padi.repeated || !streq(err->kind, "unknown-terminal"))
		return -1;
	pack_value(&json, "id", value_get(killed, "id"));
	pack_value(&json, "pid", value_get(killed, "pid"));
	if (flag_value(in, "json"))
		output_json_pack(&json);
	AUTO(freep) char *warning = value_strdup(killed, "warning");
	if (warning)
		output_complaint("%s", warning);
	output_trailer(in, "killed %.8s (pid %" PRId64 ")", result_id(killed),
	               value_int(killed, "pid", 0));
	return 0;
}

/* All are resolved first: once a terminal has gone, its name may be a prefix of another's id. */
static int run_kill(struct invocation *in, struct error *err)
{
	const char *inside = getenv("KAVAL_TERMINAL_ID");
	value *own = NULL; /* last, as its hang-up ends this command */
	struct message *terminals = xcalloc(in->words.count, sizeof *terminals);
	AUTO(strv_free) struct strv done = { 0 };
	int rc = 0;

	for (size_t i = 0; rc == 0 && i < in->words.count; i++)
		rc = link_call_on(&in->padi, VERB_GET, in->words.items[i], &terminals[i], err);
	for (size_t i = 0; rc == 0 && i < in->words.count; i++) {
		if (strv_has(&done, result_id(terminals[i].body)))
			continue;
		strv_add(&done, result_id(terminals[i].body));
		if (inside && streq(inside, result_id(terminals[i].body)))
			own = terminals[i].body;
		else
			rc = kill_one(in, terminals[i].body, err);
	}
	if (rc == 0 && own)
		rc = kill_one(in, own, err);
	for (size_t i = 0; i < in->words.count; i++)
		message_free(&terminals[i]);
	free(terminals);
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

const struct command command_kill = {
	.name = "kill",
	.words = "ID...",
	.min_words = 1,
	.max_words = WORDS_ANY,
	.summary = "End terminals and remove them",
	.details = "Their processes get a hang-up, and those still there after 2 s are killed.\n"
	           "If any ID names no terminal, none is ended.",
	.example = "kolu kill build",
	.flags = FLAGS(JSON_FLAG),
	.run = run_kill,
};

const struct command command_detach = {
	.name = "detach",
	.words = "ID",
	.min_words = 1,
	.max_words = 1,
	.summary = "Detach every viewer of a terminal, which goes on running",
	.example = "kolu detach \"$KAVAL_TERMINAL_ID\"    # from inside it",
	.flags = FLAGS(JSON_FLAG),
	.run = run_detach,
};

const struct command command_resize = {
	.name = "resize",
	.words = "ID COLSxROWS",
	.min_words = 2,
	.max_words = 2,
	.summary = "Set a terminal's size",
	.details = "It stays until a viewer attaches or types.",
	.example = "kolu resize build 120x40",
	.flags = FLAGS(JSON_FLAG),
	.run = run_resize,
};

const struct command command_rename = {
	.name = "rename",
	.words = "ID NAME",
	.min_words = 2,
	.max_words = 2,
	.summary = "Give a terminal a name, to use in place of its id",
	.example = "kolu rename 3f2a build",
	.flags = FLAGS(JSON_FLAG),
	.run = run_rename,
};
