/* `kolu inbox`. */
#include <inttypes.h>
#include <unistd.h>

#include "clients/cli/fleet/all_hosts.h"
#include "clients/cli/listing.h"
#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

enum { DETAIL_SHOWN = 100 };

static void add_row(struct table *table, value *awaiting, bool has_reason)
{
	AUTO(buf_free) struct buf age = { 0 };
	struct bytes id = value_bytes(awaiting, "id");

	duration_format(clock_epoch_ms() - value_int(awaiting, "since", 0), &age);
	table_add(table, (struct bytes){ id.ptr, MIN(id.len, 8) });
	table_add(table, value_bytes(awaiting, "name"));
	table_add(table, buf_bytes(&age));
	table_add(table, bytes_of(summary_repository(awaiting)));
	table_add(table, value_bytes(value_get(awaiting, "agent"), "kind"));
	if (has_reason)
		table_add(table, bytes_of(summary_attention(awaiting)));
	table_add(table, has_reason
	                         ? bytes_of(summary_line(
	                                   value_bytes(value_get(awaiting, "attention"), "detail"),
	                                   DETAIL_SHOWN))
	                         : value_bytes(awaiting, "question"));
}

static void print_agents(const struct invocation *in, value *agents, bool has_hosts)
{
	bool all = flag_value(in, "all");
	const char *const *headings = WORDS("HOST", "ID", "NAME", "FOR", "REPO·BRANCH", "AGENT",
	                                    all ? "REASON" : "QUESTION", all ? "DETAIL" : NULL);
	AUTO(table_free) struct table table = table_new(headings + !has_hosts);

	for (size_t i = 0; i < value_count(agents); i++) {
		if (has_hosts)
			table_add(&table, value_bytes(value_at(agents, i), "host"));
		add_row(&table, value_at(agents, i), all);
	}
	if (flag_value(in, "json"))
		output_json(agents);
	else if (value_count(agents))
		table_print(&table);
	else
		output_trailer(in, all ? "no terminal needs you" : "no agent awaits an answer");
}

static void remark_on_others(const struct invocation *in, const struct endpoint *endpoint,
                             value *result)
{
	if (value_get(result, "others"))
		output_trailer(
		        in, "%" PRId64 " more finished or in trouble; `%s inbox --all` lists them",
		        value_int(result, "others", 0), endpoint_kolu(endpoint));
}

struct gathered_inbox {
	const struct invocation *in;
	bool is_for_people; /* who get each host's part as it comes */
	struct pack agents;
};

static void on_host_inbox(void *context, const struct host *host, value *result)
{
	struct gathered_inbox *all = context;

	if (all->is_for_people) {
		listing_print_host(host->name);
		print_agents(all->in, value_get(result, "agents"), false);
	}
	all_hosts_pack_list(&all->agents, host, value_get(result, "agents"));
	remark_on_others(all->in, host->endpoint, result);
}

static int compare_since(const void *a, const void *b)
{
	int64_t x = value_int(a, "since", 0), y = value_int(b, "since", 0);

	return (x > y) - (x < y);
}

static int ask_all_hosts(struct invocation *in, struct pack *args, struct error *err)
{
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked room = { 0 };
	struct gathered_inbox all = { in, .is_for_people = !flag_value(in, "json") &&
		                                           isatty(STDOUT_FILENO) };

	pack_list(&all.agents, "agents");
	int rc = all_hosts_call(in, VERB_INBOX, args, on_host_inbox, &all, err);
	value *agents = value_get(value_unpack(pack_finish(&all.agents), &room), "agents");

	if (value_count(agents))
		qsort(agents->via.array.ptr, value_count(agents), sizeof(value), compare_since);
	if (rc == 0 && !all.is_for_people)
		print_agents(in, agents, true);
	pack_free(&all.agents);
	return rc;
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };

	if (all_hosts_check(in, err) < 0)
		return -1;
	pack_bool(&args, "all", flag_value(in, "all"));
	if (flag_value(in, "all-hosts"))
		return ask_all_hosts(in, &args, err);
	if (rpc_call(&in->padi, VERB_INBOX, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	print_agents(in, value_get(reply.body, "agents"), false);
	remark_on_others(in, &in->endpoint, reply.body);
	return 0;
}

COMMAND(inbox, GROUP_AGENTS, 30) = {
	.summary = "List the agents that await a person, and their questions",
	.details = "The one that has waited longest comes first.",
	.example = "kolu attach \"$(kolu inbox --json | jq -r '.[0].id')\"",
	.flags = FLAGS({ "all", NULL,
	                 "also failures, rate limits, crashes and unseen finishes (also -a)",
	                 false },
	               ALL_HOSTS_FLAG, HOST_TIMEOUT_FLAG, JSON_FLAG),
	.letters = "a",
	.run = run,
};
