/* `kolu explain`. */
#include "clients/cli/table.h"
#include "clients/common/duration.h"
#include "clients/common/output.h"
#include "proto/lib/clock.h"
#include "proto/lib/utf8.h"

static void add_rule(value *from, const char *key, struct buf *out)
{
	if (!value_bytes(from, key).len)
		return;
	buf_puts(out, ", by the rule at ");
	utf8_printable(out, value_bytes(from, key));
}

static void print_state(value *result)
{
	AUTO(buf_free) struct buf line = { 0 };
	value *agent = value_get(result, "agent");

	if (value_bytes(agent, "kind").len) {
		utf8_printable(&line, value_bytes(agent, "kind"));
		buf_puts(&line, " is ");
		utf8_printable(&line, value_bytes(agent, "state"));
		buf_puts(&line, ", for ");
		duration_format(clock_epoch_ms() - value_int(result, "since", 0), &line);
	} else {
		buf_puts(&line, "no agent");
	}
	buf_puts(&line, ": ");
	utf8_printable(&line, value_bytes(result, "reason"));
	add_rule(result, "rule", &line);
	output_line(buf_bytes(&line));
}

/* For a terminal whose command is not an agent's. */
static void print_wake(value *result)
{
	struct bytes command = value_bytes(value_get(result, "restoreTarget"), "command");
	AUTO(buf_free) struct buf line = { 0 };

	if (command.len)
		buf_puts(&line, "a wake runs: ");
	utf8_printable(&line, command.len ? command : value_bytes(result, "notice"));
	if (line.len)
		output_line(buf_bytes(&line));
}

static void print(const struct invocation *in UNUSED, value *result)
{
	AUTO(table_free)
	struct table table = table_new(WORDS("SOURCE", "SAYS", "DETAIL"));
	value *evidence = value_get(result, "evidence"), *resume = value_get(result, "resume");
	AUTO(buf_free) struct buf footer = { 0 };

	if (value_count(value_get(result, "problems")))
		output_complaint("a definition has a mistake, so its file is not in use; `kolu "
		                 "agents` names it");
	print_state(result);
	print_wake(result);
	if (!value_count(evidence))
		return;
	for (size_t i = 0; i < value_count(evidence); i++) {
		table_add(&table, value_bytes(value_at(evidence, i), "source"));
		table_add(&table, value_bytes(value_at(evidence, i), "says"));
		AUTO(buf_free) struct buf detail = { 0 };

		utf8_printable(&detail, value_bytes(value_at(evidence, i), "detail"));
		add_rule(value_at(evidence, i), "rule", &detail);
		table_add(&table, buf_bytes(&detail));
	}
	output_line(bytes_of(""));
	table_print(&table);
	buf_puts(&footer, "\ninput box: ");
	utf8_printable(&footer, value_bytes(result, "box"));
	add_rule(result, "boxRule", &footer);
	if (value_bytes(result, "definition").len)
		buf_puts(&footer, "\ndefinition: ");
	utf8_printable(&footer, value_bytes(result, "definition"));
	for (size_t i = 0; i < value_count(resume); i++) {
		buf_puts(&footer, i ? " " : "\nresumed by: ");
		utf8_printable(&footer, value_bytes(value_at(resume, i), NULL));
	}
	output_line(buf_bytes(&footer));
}

COMMAND(explain, GROUP_AGENTS, 50) = {
	.words = { "ID", .min = 1, .max = 1 },
	.summary = "Say why a terminal's agent state is what it is",
	.details = "Prints the verdict, then what each source of evidence says.",
	.example = "kolu explain reviewer",
	.flags = FLAGS(JSON_FLAG),
	.verb = VERB_EXPLAIN,
	.print = print,
};
