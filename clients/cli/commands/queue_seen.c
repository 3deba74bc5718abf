/* `kolu queue`, and `kolu seen`, which lets a queue that is held go on. */
#include <inttypes.h>

#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"

enum { PROMPT_SHOWN = 100 };

static void print_prompts(value *prompts)
{
	AUTO(table_free) struct table table = table_new(WORDS("TICKET", "FOR", "PROMPT"));

	for (size_t i = 0; i < value_count(prompts); i++) {
		value *prompt = value_at(prompts, i);
		AUTO(freep) char *ticket = xasprintf("%" PRId64, value_int(prompt, "ticket", 0));
		AUTO(buf_free) struct buf age = { 0 };

		duration_format(MAX(clock_epoch_ms() - value_int(prompt, "queuedAt", 0), 0), &age);
		table_add(&table, bytes_of(ticket));
		table_add(&table, buf_bytes(&age));
		table_add(&table,
		          bytes_of(summary_line(value_bytes(prompt, "text"), PROMPT_SHOWN)));
	}
	table_print(&table);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	enum verb_id verb = flag_value(in, "cancel") ? VERB_CANCEL : VERB_QUEUE;

	pack_exact(&args, "id", in->words.items[0]);
	if (flag_pack_number(in, "cancel", 1, INT32_MAX, &args, "ticket", err) < 0 ||
	    rpc_call(&in->padi, verb, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *prompts = value_get(reply.body, "prompts");

	if (flag_value(in, "json"))
		output_json(prompts);
	else if (value_count(prompts))
		print_prompts(prompts);
	output_trailer(in, "%zu queued%s", value_count(prompts), summary_obstacle(reply.body));
	return 0;
}

COMMAND(queue, GROUP_AGENTS, 16) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "List the prompts that wait for an agent, or cancel one",
	.details = "`ask --no-wait` and `create --prompt` add them.",
	.example = "kolu queue worker --cancel 3",
	.flags = FLAGS({ "cancel", "TICKET", "take that prompt off the queue", false }, JSON_FLAG),
	.run = run,
};

static int pack_seen(struct invocation *in UNUSED, struct pack *args, struct error *err UNUSED)
{
	pack_bool(args, "seen", true);
	return 0;
}

static void print_seen(const struct invocation *in, value *result)
{
	output_trailer(in, "marked %.8s as seen", result_id(result));
}

COMMAND(seen, GROUP_AGENTS, 36) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Say that you have looked at a terminal, so that it needs you no longer",
	.details = "This ends its attention for a finish, a failure or a crash, and lets its queue "
	           "go\n"
	           "on. Attaching to it or typing in it does the same.",
	.example = "kolu seen worker",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_SET_INTERFACE,
	.pack = pack_seen,
	.print = print_seen,
};
