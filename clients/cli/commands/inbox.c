/* `kolu inbox`. */
#include <inttypes.h>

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

static int run(struct invocation *in, struct error *err)
{
	AUTO(message_free) struct message reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	bool all = flag_value(in, "all");
	AUTO(table_free)
	struct table table = table_new(WORDS("ID", "NAME", "FOR", "REPO·BRANCH", "AGENT",
	                                     all ? "REASON" : "QUESTION", all ? "DETAIL" : NULL));

	pack_bool(&args, "all", all);
	if (rpc_call(&in->padi, VERB_INBOX, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *agents = value_get(reply.body, "agents");
	for (size_t i = 0; i < value_count(agents); i++)
		add_row(&table, value_at(agents, i), all);
	if (flag_value(in, "json"))
		output_json(agents);
	else if (value_count(agents))
		table_print(&table);
	else
		output_trailer(in, all ? "no terminal needs you" : "no agent awaits an answer");
	if (value_get(reply.body, "others"))
		output_trailer(
		        in, "%" PRId64 " more finished or in trouble; `%s inbox --all` lists them",
		        value_int(reply.body, "others", 0), endpoint_kolu(&in->endpoint));
	return 0;
}

COMMAND(inbox, GROUP_AGENTS, 30) = {
	.summary = "List the agents that await a person, and their questions",
	.details = "The one that has waited longest comes first.",
	.example = "kolu attach \"$(kolu inbox --json | jq -r '.[0].id')\"",
	.flags = FLAGS({ "all", NULL, "also failures, rate limits, crashes and unseen finishes",
	                 false },
	               JSON_FLAG),
	.run = run,
};
