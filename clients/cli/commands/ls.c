/* `kolu ls`. */
#include <unistd.h>

#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/output.h"

enum { FIXED_COLUMNS = 6 };

static void print_table(value *terminals)
{
	const char *headings[] = { "ID",         "STATE", "REPO·BRANCH", "PR", "AGENT",
		                   "FOREGROUND", NULL,    NULL,          NULL };
	bool has_names = false, has_attention = false;

	for (size_t i = 0; i < value_count(terminals); i++) {
		has_names |= value_get(value_at(terminals, i), "name") != NULL;
		has_attention |= value_get(value_at(terminals, i), "attention") != NULL;
	}
	has_attention &= isatty(STDOUT_FILENO); /* scripts get the columns that they know */
	headings[FIXED_COLUMNS] = has_names ? "NAME" : NULL;
	headings[FIXED_COLUMNS + has_names] = has_attention ? "ATTENTION" : NULL;
	AUTO(table_free) struct table table = table_new(headings);

	for (size_t i = 0; i < value_count(terminals); i++) {
		value *terminal = value_at(terminals, i);

		table_add(&table, (struct bytes){ (const uint8_t *)result_id(terminal), 8 });
		table_add(&table, value_bytes(terminal, "state"));
		table_add(&table, bytes_of(summary_repository(terminal)));
		table_add(&table, bytes_of(summary_pull_request(terminal)));
		table_add(&table, bytes_of(summary_agent(terminal)));
		table_add(&table, value_bytes(value_get(terminal, "foreground"), "name"));
		if (has_names)
			table_add(&table, value_bytes(terminal, "name"));
		if (has_attention)
			table_add(&table, bytes_of(summary_attention(terminal)));
	}
	table_print(&table);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	in->padi.any_version = true;
	pack_bool(&args, "all", flag_value(in, "all"));
	pack_bool(&args, "brief", !flag_value(in, "json"));
	if (rpc_call(&in->padi, VERB_LIST, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *terminals = value_get(reply.body, "terminals");
	if (flag_value(in, "json"))
		output_json(terminals);
	else if (value_count(terminals))
		print_table(terminals);
	else
		output_line(bytes_of("no terminals."));

	AUTO(freep) char *warning = rpc_message(&in->padi, in->padi.hello.body, "warning");
	for (char *rest = warning; rest;)
		output_complaint("%s", strsep(&rest, "\n"));
	return 0;
}

COMMAND(ls, GROUP_TERMINALS, 30) = {
	.summary = "List the terminals",
	.details = "One that has exited is hidden, unless it ran without a shell and failed.",
	.example = "kolu ls --json | jq -r '.[].cwd'",
	.flags = FLAGS({ "all", NULL, "also those that have exited", false }, JSON_FLAG),
	.run = run,
};
