/* `kolu ls`. */
#include <unistd.h>

#include "clients/cli/fleet/all_hosts.h"
#include "clients/cli/listing.h"
#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/output.h"

enum { FIXED_COLUMNS = 6 };

/* For scripts. */
static void print_table(value *terminals, bool has_hosts)
{
	const char *headings[] = { "ID",         "STATE", "REPO·BRANCH", "PR", "AGENT",
		                   "FOREGROUND", NULL,    NULL,          NULL };
	bool has_names = false;

	for (size_t i = 0; i < value_count(terminals); i++)
		has_names |= value_get(value_at(terminals, i), "name") != NULL;
	headings[FIXED_COLUMNS] = has_names ? "NAME" : NULL;
	headings[FIXED_COLUMNS + has_names] = has_hosts ? "HOST" : NULL;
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
		if (has_hosts)
			table_add(&table, value_bytes(terminal, "host"));
	}
	table_print(&table);
}

static bool is_for_people(const struct invocation *in)
{
	return !flag_value(in, "json") && isatty(STDOUT_FILENO);
}

static void print_terminals(const struct invocation *in, value *terminals)
{
	if (flag_value(in, "json"))
		output_json(terminals);
	else if (!value_count(terminals))
		output_line(bytes_of("no terminals."));
	else if (is_for_people(in))
		listing_print(terminals);
	else
		print_table(terminals, flag_value(in, "all-hosts"));
}

static void print_remarks(const struct invocation *in, const struct rpc_client *padi,
                          value *terminals)
{
	AUTO(freep) char *warning = rpc_message(padi, padi->hello.body, "warning");
	size_t parked = summary_count_parked(terminals);

	if (parked)
		output_trailer(in, "%zu parked; `%s restore` brings %s back", parked,
		               endpoint_kolu(padi->endpoint), parked == 1 ? "it" : "them");
	for (char *rest = warning; rest;)
		output_complaint("%s", strsep(&rest, "\n"));
}

struct gathered_listing {
	const struct invocation *in;
	struct pack terminals;
};

/* People get each host's part as it comes. */
static void on_host_listing(void *context, const struct host *host, value *result)
{
	struct gathered_listing *all = context;
	value *terminals = value_get(result, "terminals");

	if (is_for_people(all->in)) {
		listing_print_host(host->name);
		print_terminals(all->in, terminals);
	}
	all_hosts_pack_list(&all->terminals, host, terminals);
	print_remarks(all->in, &host->padi.rpc.client, terminals);
}

static int list_all_hosts(struct invocation *in, struct pack *args, struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	struct gathered_listing all = { .in = in };

	pack_list(&all.terminals, "terminals");
	int rc = all_hosts_call(in, VERB_LIST, args, on_host_listing, &all, err);

	if (rc == 0 && !is_for_people(in))
		print_terminals(in, value_get(value_unpack(pack_finish(&all.terminals), &room),
		                              "terminals"));
	pack_free(&all.terminals);
	return rc;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };

	if (all_hosts_check(in, err) < 0)
		return -1;
	in->padi.any_version = true;
	pack_bool(&args, "all", flag_value(in, "all"));
	pack_bool(&args, "brief", !flag_value(in, "json") && !is_for_people(in));
	if (flag_value(in, "all-hosts"))
		return list_all_hosts(in, &args, err);
	if (rpc_call(&in->padi, VERB_LIST, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	print_terminals(in, value_get(reply.body, "terminals"));
	print_remarks(in, &in->padi, value_get(reply.body, "terminals"));
	return 0;
}

COMMAND(ls, GROUP_TERMINALS, 30) = {
	.alias = "list",
	.summary = "List the terminals",
	.details = "One that has exited is hidden, unless it ran without a shell and failed.\n"
	           "A terminal gets a tree that fits its width, and a pipe gets fixed columns.",
	.example = "kolu ls --json | jq -r '.[].cwd'",
	.flags = FLAGS({ "all", NULL, "also those that have exited (also -a)", false },
	               ALL_HOSTS_FLAG, HOST_TIMEOUT_FLAG, JSON_FLAG),
	.letters = "a",
	.run = run,
};
