#include <inttypes.h>

#include "clients/cli/summary.h"
#include "clients/cli/table.h"
#include "clients/common/arguments.h"
#include "clients/common/output.h"
#include "proto/lib/utf8.h"

enum column { ID, STATE, REPO, PR, AGENT, FOREGROUND, NAME, COLUMNS };

static const char *const HEADINGS[COLUMNS] = {
	"ID", "STATE", "REPO·BRANCH", "PR", "AGENT", "FOREGROUND", "NAME",
};

static void add_text(struct buf *out, value *map, const char *key)
{
	utf8_printable(out, value_bytes(map, key));
}

static void add_pull_request(struct buf *out, value *request)
{
	if (!request)
		return;
	buf_printf(out, "#%" PRId64 " ", value_int(request, "number", 0));
	add_text(out, request, "state");
	buf_puts(out, value_is(request, "checks", "pass")      ? " ✓"
	              : value_is(request, "checks", "fail")    ? " ✗"
	              : value_is(request, "checks", "pending") ? " ·"
	                                                       : "");
}

static void add_cell(struct buf *out, value *terminal, enum column column)
{
	switch (column) {
	case ID:
		buf_add(out, result_id(terminal), 8);
		break;
	case STATE:
		add_text(out, terminal, "state");
		break;
	case REPO:
		summary_repository(terminal, out);
		break;
	case PR:
		add_pull_request(out, value_get(value_get(terminal, "pr"), "value"));
		break;
	case AGENT:
		summary_agent(terminal, out);
		break;
	case FOREGROUND:
		add_text(out, value_get(terminal, "foreground"), "name");
		break;
	case NAME:
	case COLUMNS:
		add_text(out, terminal, "name");
		break;
	}
}

/* The names are shown only if there are any. */
static void format_table(value *terminals, struct buf *out)
{
	AUTO(table_free) struct table table = { .columns = NAME };
	AUTO(buf_free) struct buf cell = { 0 };

	for (size_t i = 0; i < value_count(terminals); i++)
		if (value_get(value_at(terminals, i), "name"))
			table.columns = COLUMNS;
	for (enum column c = 0; c < table.columns; c++)
		table_add(&table, bytes_of(HEADINGS[c]));
	for (size_t i = 0; i < value_count(terminals); i++) {
		for (enum column c = 0; c < table.columns; c++) {
			cell.len = 0;
			add_cell(&cell, value_at(terminals, i), c);
			table_add(&table, buf_bytes(&cell));
		}
	}
	table_format(&table, out);
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf table = { 0 };

	in->padi.any_version = true;
	pack_bool(&args, "all", flag_value(in, "all"));
	pack_bool(&args, "brief", !flag_value(in, "json"));
	if (link_call(&in->padi, VERB_LIST, &args, LINK_ANSWER_MS, &reply, err) < 0)
		return -1;
	value *terminals = value_get(reply.body, "terminals");
	if (flag_value(in, "json"))
		json_format(terminals, &table);
	else if (value_count(terminals))
		format_table(terminals, &table);
	else
		buf_puts(&table, "no terminals.\n");
	output_write(buf_bytes(&table));

	AUTO(freep) char *warning = value_strdup(in->padi.hello.body, "warning");
	for (char *rest = warning; rest;)
		output_complaint("%s", strsep(&rest, "\n"));
	return 0;
}

COMMAND(ls) = {
	.name = "ls",
	.order = { GROUP_TERMINALS, 30 },
	.summary = "List the terminals",
	.details = "One that has exited is hidden, unless it ran without a shell and failed.",
	.example = "kolu ls --json | jq -r '.[].cwd'",
	.flags = FLAGS({ "all", NULL, "also those that have exited", false }, JSON_FLAG),
	.run = run,
};
