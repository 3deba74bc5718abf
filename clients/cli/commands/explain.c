#include "clients/cli/table.h"
#include "clients/common/arguments.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/lib/utf8.h"

static void format_verdict(value *result, struct buf *out)
{
	value *agent = value_get(result, "agent");

	if (value_bytes(agent, "kind").len) {
		utf8_printable(out, value_bytes(agent, "kind"));
		buf_puts(out, " is ");
		utf8_printable(out, value_bytes(agent, "state"));
		buf_puts(out, ", for ");
		duration_format(clock_epoch_ms() - value_int(result, "since", 0), out);
	} else {
		buf_puts(out, "no agent");
	}
	buf_puts(out, ": ");
	utf8_printable(out, value_bytes(result, "reason"));
	buf_byte(out, '\n');
}

static void add_row(struct table *table, struct bytes source, struct bytes says,
                    struct bytes detail)
{
	table_add(table, source);
	table_add(table, says);
	table_add(table, detail);
}

static void format_evidence(value *evidence, struct buf *out)
{
	AUTO(table_free) struct table table = { .columns = 3 };

	add_row(&table, bytes_of("SOURCE"), bytes_of("SAYS"), bytes_of("DETAIL"));
	for (size_t i = 0; i < value_count(evidence); i++) {
		value *item = value_at(evidence, i);

		add_row(&table, value_bytes(item, "source"), value_bytes(item, "says"),
		        value_bytes(item, "detail"));
	}
	buf_byte(out, '\n');
	table_format(&table, out);
}

static void format_prospects(value *result, struct buf *out)
{
	value *resume = value_get(result, "resume");

	buf_puts(out, "\ninput box: ");
	utf8_printable(out, value_bytes(result, "box"));
	for (size_t i = 0; i < value_count(resume); i++) {
		buf_puts(out, i ? " " : "\nresumed by: ");
		utf8_printable(out, value_bytes(value_at(resume, i), NULL));
	}
	buf_byte(out, '\n');
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	pack_exact(&args, "id", in->words.items[0]);
	if (link_call(&in->padi, VERB_EXPLAIN, &args, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	if (flag_value(in, "json")) {
		output_json(reply.body);
		return 0;
	}
	format_verdict(reply.body, &text);
	if (value_count(value_get(reply.body, "evidence"))) {
		format_evidence(value_get(reply.body, "evidence"), &text);
		format_prospects(reply.body, &text);
	}
	output_write(buf_bytes(&text));
	return 0;
}

COMMAND(explain) = {
	.name = "explain",
	.order = { GROUP_AGENTS, 50 },
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Say why a terminal's agent state is what it is",
	.details = "Prints the verdict, then what each source of evidence says.",
	.example = "kolu explain reviewer",
	.flags = FLAGS(JSON_FLAG),
	.run = run,
};
