#include "clients/cli/help.h"

static void add_flags(const struct flag *flags, struct buf *out)
{
	for (; flags && flags->name; flags++) {
		AUTO(freep)
		char *usage = xasprintf("--%s %s", flags->name, flags->takes ? flags->takes : "");

		if (flags->help)
			buf_printf(out, "  %-18s %s%s\n", usage, flags->help,
			           flags->repeats ? " (repeats)" : "");
	}
}

void help_overview(struct buf *out)
{
	buf_puts(out,
	         "usage: kolu VERB [FLAGS]\n\nTerminals that outlive their window, and kolu's own "
	         "crashes and upgrades.\n");
	for (size_t i = 0; command_at(i); i++) {
		if (command_group_title(i))
			buf_printf(out, "\n%s:\n", command_group_title(i));
		buf_printf(out, "  %-11s %s\n", command_at(i)->name, command_at(i)->summary);
	}
	buf_puts(out, "\nFlags of every verb:\n");
	add_flags(command_common_flags, out);
	buf_puts(out, "\nID is a terminal's name, or any unique prefix of its id.\n"
	              "`kolu VERB --help` has each verb's flags and an example.\n\n"
	              "Examples:\n  kolu run vim notes.txt\n"
	              "  kolu --host build-box ls    # a verb on another machine, through ssh\n");
}

void help_command(const struct command *c, struct buf *out)
{
	buf_printf(out, "usage: kolu %s [FLAGS]%s%s\n\n%s.\n", c->name, c->words.usage ? " " : "",
	           c->words.usage ? c->words.usage : "", c->summary);
	if (c->details)
		buf_printf(out, "%s\n", c->details);
	buf_puts(out, "\nFlags:\n");
	add_flags(c->flags, out);
	add_flags(command_common_flags, out);
	buf_printf(out, "\nExample:\n  %s\n", c->example);
}
