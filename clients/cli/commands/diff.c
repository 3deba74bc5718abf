/* `kolu diff`. */
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/output.h"

enum { ANSWER_MS = 120000 }; /* padi scans the whole checkout for a branch's diff */

static void print_files(value *files)
{
	AUTO(table_free) struct table table = table_new(WORDS("ADDED", "REMOVED", "FILE"));

	for (size_t i = 0; i < value_count(files); i++) {
		value *file = value_at(files, i);

		for (const char *const *key = WORDS("added", "removed"); *key; key++) {
			AUTO(freep) char *count = xasprintf("%" PRId64, value_int(file, *key, 0));

			table_add(&table, bytes_of(value_get(file, *key) ? count : "binary"));
		}
		table_add(&table, value_bytes(file, "path"));
	}
	if (value_count(files))
		table_print(&table);
}

static void report(const struct invocation *in, value *diff)
{
	value *changes = value_get(diff, "changes"), *skipped = value_get(changes, "skipped");
	AUTO(freep) char *base = value_strdup(diff, "base");
	AUTO(freep)
	char *span = base ? xasprintf("since %s", base)
	                  : xasprintf("in turn %" PRId64, value_int(diff, "turn", 0));

	output_trailer(in, "%s %s",
	               value_int(changes, "files", 0) ? summary_changes(changes)
	               : value_count(skipped)         ? "nothing to show"
	                                              : "no change",
	               span);
	if (value_bool(changes, "late"))
		output_trailer(
		        in,
		        "a snapshot came late, so a change may belong before or after this turn");
	if (value_bool(changes, "shared"))
		output_trailer(
		        in,
		        "another agent worked in the checkout meanwhile; its edits are here too");
	for (size_t i = 0; i < value_count(skipped); i++) {
		AUTO(freep) char *path = value_strdup(value_at(skipped, i), NULL);

		output_trailer(in, "changed, but left out: %s", path ? path : "");
	}
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	pack_exact(&args, "id", in->words.items[0]);
	pack_bool(&args, "stat", flag_value(in, "stat"));
	pack_bool(&args, "binary", !flag_value(in, "json"));
	if (flag_pack_number(in, "turn", 1, INT32_MAX, &args, "turn", err) < 0 ||
	    rpc_call(&in->padi, VERB_DIFF, &args, ANSWER_MS, &reply, err) < 0)
		return -1;
	if (flag_value(in, "json"))
		output_json(reply.body);
	else if (flag_value(in, "stat"))
		print_files(value_get(reply.body, "files"));
	else if (isatty(STDOUT_FILENO))
		output_message(value_bytes(reply.body, "patch"));
	else
		output_write(value_bytes(reply.body, "patch"));
	report(in, reply.body);
	return 0;
}

COMMAND(diff, GROUP_AGENTS, 14) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Print what an agent has changed, as a patch for `git apply`",
	.details =
	        "By default that is all since its branch left its base, uncommitted and new files\n"
	        "included. Ignored files are left out.",
	.example = "kolu diff worker --turn 3 | git apply",
	.flags = FLAGS({ "turn", "N", "only what that turn changed", false },
	               { "stat", NULL, "list the files and their counts of lines", false },
	               JSON_FLAG),
	.run = run,
};
