#include "clients/cli/arguments.h"
#include "clients/cli/output.h"
#include "proto/base/utf8.h"

enum column { ID, STATE, REPO, PR, AGENT, FOREGROUND, NAME, COLUMNS };

static const char *const HEADINGS[COLUMNS] = {
	"ID", "STATE", "REPO·BRANCH", "PR", "AGENT", "FOREGROUND", "NAME",
};

static struct bytes cell_text(value *terminal, enum column column)
{
	struct bytes text = bytes_of("");

	if (!terminal)
		return bytes_of(HEADINGS[column]);
	if (column == ID) {
		text = value_bytes(terminal, "id");
		text.len = MIN(text.len, 8);
	} else if (column == STATE) {
		text = value_bytes(terminal, "state");
	} else if (column == FOREGROUND) {
		text = value_bytes(value_get(terminal, "foreground"), "name");
	} else if (column == NAME) {
		text = value_bytes(terminal, "name");
	}
	return text.len ? text : bytes_of("—");
}

static size_t characters(struct bytes text)
{
	size_t count = 0;

	for (size_t i = 0; i < text.len; i++)
		count += (text.ptr[i] & 0xc0) != 0x80;
	return count;
}

/* Row 0 is the heading. The names are shown only if there are any. */
static void format_table(value *terminals, struct buf *out)
{
	size_t widths[COLUMNS] = { 0 }, rows = value_count(terminals) + 1;
	enum column last = FOREGROUND;

	for (size_t row = 0; row < rows; row++) {
		value *terminal = row ? value_at(terminals, row - 1) : NULL;

		for (enum column c = 0; c < COLUMNS; c++)
			widths[c] = MAX(widths[c], characters(cell_text(terminal, c)));
		if (value_get(terminal, "name"))
			last = NAME;
	}
	for (size_t row = 0; row < rows; row++) {
		for (enum column c = 0; c <= last; c++) {
			struct bytes text = cell_text(row ? value_at(terminals, row - 1) : NULL, c);

			utf8_printable(out, text);
			for (size_t i = characters(text); c < last && i < widths[c] + 2; i++)
				buf_byte(out, ' ');
		}
		buf_byte(out, '\n');
	}
}

static int run(struct invocation *in, struct error *err)
{
	AUTO(pack_free) struct pack args = { 0 };
	AUTO(message_free) struct message reply = { 0 };
	AUTO(buf_free) struct buf table = { 0 };

	in->padi.any_version = true;
	pack_bool(&args, "all", flag_value(in, "all"));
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
	if (warning)
		output_complaint("%s", warning);
	return 0;
}

const struct command command_ls = {
	.name = "ls",
	.summary = "List the terminals",
	.details = "One that has exited is hidden, unless it ran without a shell and failed.",
	.example = "kolu ls --json | jq -r '.[].cwd'",
	.flags = FLAGS({ "all", NULL, "also those that have exited", false }, JSON_FLAG),
	.run = run,
};
