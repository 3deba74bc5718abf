/* Write the man pages into a folder: kolu's, and one for each verb and each daemon. */
#include <stdio.h>

#include "clients/cli/surface/input.h"
#include "clients/common/command.h"
#include "clients/manual/roff.h"
#include "clients/surface/tool.h"

struct man_item {
	const char *tag, *text;
};

static const struct man_item STATUSES[] = {
	{ "`0`", "Done, also if the reader of stdout has left." },
	{ "`1`", "Wrong usage, no such terminal, a refusal, or a lost connection." },
	{ "`2`", "A wait timed out." },
	{ "`3`", "The terminal ended during a wait." },
	{ "`130`", "SIGINT or SIGTERM." },
	{ 0 },
};

static const struct man_item VARIABLES[] = {
	{ "`KOLU_PADI_STATE_DIR`", "The state root, unless a flag names one." },
	{ "`PADI_SOCKET`", "The padi to use, if no state root is named." },
	{ "`KOLU_CONFIG`", "The configuration file." },
	{ "`KOLU_DISABLE`", "If 1, `kolu run` executes its program plainly." },
	{ "`KAVAL_TERMINAL_ID`", "Set by kolu, in each terminal, to that terminal's id." },
	{ 0 },
};

static const struct man_item FILES[] = {
	{ "`$XDG_STATE_HOME/kolu`, else `~/.local/state/kolu`",
	  "The default state root: records, saved screens and logs, in a folder for each "
	  "machine." },
	{ "`$XDG_CONFIG_HOME/kolu/config.ini`", "The configuration, which is optional." },
	{ 0 },
};

static const struct daemon_page {
	const char *name, *summary, *description;
} DAEMON_PAGES[] = {
	{ "padi", "keep kolu's records, and observe its terminals",
	  "padi keeps the record of each terminal, observes its directory, repository, agent and "
	  "ports, and serves the verbs of `kolu`. If it is killed, no terminal notices, and the "
	  "keeper starts another." },
	{ "kaval", "own the PTYs and screens of kolu's terminals",
	  "kaval reads each terminal's output into a screen in shared memory, and streams it to "
	  "attached windows. Only `kaval-keeper` starts it. If it is killed, the keeper starts "
	  "another, which loses no output." },
	{ "kaval-keeper", "keep kolu's terminals alive across restarts of kaval",
	  "The keeper is the parent of every terminal's process and of `kaval`, and holds a copy "
	  "of every descriptor. `ps` shows it as `pty-keeper`. It ignores TERM, HUP and INT while "
	  "a terminal lives. If it is killed, the terminals live on, and padi or kaval starts "
	  "another." },
};

static void add_entries(struct buf *out, const char *title, const struct man_item *entries)
{
	buf_printf(out, ".SH %s\n", title);
	for (; entries->tag; entries++)
		roff_item(out, entries->tag, entries->text);
}

static void add_flags(struct buf *out, const struct flag *flags)
{
	for (; flags && flags->name; flags++) {
		if (!flags->help)
			continue;
		buf_puts(out, ".TP\n");
		roff_line(out, "`--%s`%s%s", flags->name, flags->takes ? " " : "",
		          flags->takes ? flags->takes : "");
		roff_line(out, "%s%s", flags->help, flags->repeats ? " (repeats)" : "");
	}
}

static void add_tool(struct buf *out, const struct verb *tool)
{
	AUTO(freep) char *example = xasprintf("kolu surface %s %s", tool->name, tool->example);

	buf_printf(out, ".SS %s\n", tool->name);
	roff_line(out, "%s", tool->tool);
	for (const struct arg *arg = tool->args; arg->name; arg++) {
		if (!tool_offers(arg))
			continue;
		buf_puts(out, ".TP\n");
		roff_line(out, "`%s%s`%s", input_is_positional(arg) ? "" : "--", arg->name,
		          arg->required ? " (required)" : "");
		roff_line(out, "%s", arg->help);
	}
	buf_puts(out, ".PP\n");
	roff_example(out, example);
}

static void write_verb(const char *name, const struct command *c, struct buf *out)
{
	roff_begin(out, name, c->summary);
	buf_puts(out, ".SH SYNOPSIS\n");
	roff_line(out, "`kolu %s` [FLAGS]%s%s", c->name, c->words.usage ? " " : "",
	          c->words.usage ? c->words.usage : "");
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out, "%s.", c->summary);
	if (c->details)
		roff_line(out, "%s", c->details);
	if (c->words.usage && strstr(c->words.usage, "ID"))
		roff_line(out, "ID is a terminal's name, or any unique prefix of its id.");
	buf_puts(out, ".SH OPTIONS\n");
	add_flags(out, c->flags);
	add_flags(out, command_common_flags);
	if (streq(c->name, "surface")) {
		buf_puts(out, ".SH TOOLS\n");
		for (enum verb_id id = 0; id < VERBS; id++)
			if (verbs[id].tool)
				add_tool(out, &verbs[id]);
	}
	buf_puts(out, ".SH EXAMPLE\n");
	roff_example(out, c->example);
	buf_puts(out, ".SH SEE ALSO\n.BR kolu (1)\n");
}

static void write_overview(struct buf *out)
{
	roff_begin(out, "kolu", "terminals that outlive their window, for people and agents");
	buf_puts(out, ".SH SYNOPSIS\n");
	roff_line(out, "`kolu` VERB [FLAGS]");
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out,
	          "kolu hosts terminals. They outlive their window, and kolu's own crashes and "
	          "upgrades, and scripts and agents can create, read, drive and wait for them. "
	          "Verbs start the daemons that are missing.");
	buf_puts(out, ".PP\n");
	roff_line(out, "stdout carries data only; trailers and errors go to stderr. Times are "
	               "milliseconds. After `--`, every word is data.");
	buf_puts(out, ".SH VERBS\n");
	for (size_t i = 0; command_at(i); i++) {
		AUTO(freep) char *page = xasprintf("`kolu-%s`(1)", command_at(i)->name);

		if (command_group_title(i))
			buf_printf(out, ".SS %s\n", command_group_title(i));
		roff_item(out, page, command_at(i)->summary);
	}
	buf_puts(out, ".SH OPTIONS\n");
	add_flags(out, command_common_flags);
	add_entries(out, "EXIT STATUS", STATUSES);
	buf_puts(out, ".PP\n");
	roff_line(out, "A verb that has others says so on its own page.");
	add_entries(out, "ENVIRONMENT", VARIABLES);
	add_entries(out, "FILES", FILES);
	buf_puts(out, ".SH SEE ALSO\n.BR padi (1),\n.BR kaval (1),\n.BR kaval\\-keeper (1)\n");
}

static void write_daemon(const struct daemon_page *d, struct buf *out)
{
	roff_begin(out, d->name, d->summary);
	buf_puts(out, ".SH SYNOPSIS\n");
	roff_line(out, "`%s` [`--state-root` DIR]", d->name);
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out, "%s", d->description);
	buf_puts(out, ".PP\n");
	roff_line(out,
	          "One runs for each state root, where its log is too. Nobody needs to start it "
	          "by hand. `kolu status` shows it, `kolu upgrade` replaces it, and `kolu stop` "
	          "ends it.");
	buf_puts(out, ".SH OPTIONS\n");
	roff_item(out, "`--state-root` DIR", "serve this state root");
	roff_item(out, "`--help`", "show the usage");
	roff_item(out, "`--version`", "show the version and the build");
	buf_puts(out, ".SH SEE ALSO\n.BR kolu (1)\n");
}

static void write_committee(struct buf *out)
{
	roff_begin(out, "kolu-committee", "ask the models of kolu's brain about one screen");
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out,
	          "padi starts it for each reading of a terminal that `kolu brain watch` named. "
	          "It is given the redacted screen, asks the configured models, and returns "
	          "their answers. It can reach no terminal. It is not for use by hand.");
	buf_puts(out, ".SH SEE ALSO\n.BR kolu\\-brain (1)\n");
}

static void write_fsck(struct buf *out)
{
	roff_begin(out, "kolu-fsck", "check the files that kolu has stored");
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out,
	          "`kolu doctor` runs it to read the databases and the saved screens of a state "
	          "root, and to see whether their disk can be written. It changes nothing. It "
	          "prints a line for each finding, and exits 1 if any is a problem.");
	buf_puts(out, ".SH OPTIONS\n");
	roff_item(out, "`--state-root` DIR", "check this state root");
	buf_puts(out, ".SH SEE ALSO\n.BR kolu\\-doctor (1)\n");
}

static void write_tmux(struct buf *out)
{
	roff_begin(out, "kolu-tmux", "a small tmux whose panes are kolu terminals");
	buf_puts(out, ".SH DESCRIPTION\n");
	roff_line(out,
	          "A terminal that was started with `--tmux` has it on its PATH as `tmux`, for "
	          "programs such as Claude Code that start others through tmux. Each pane is a "
	          "child of that terminal. A command, flag or format that it does not know is "
	          "named, with exit status 1. The manual's page teams.md lists what it knows.");
	buf_puts(out, ".SH SEE ALSO\n.BR kolu\\-create (1),\n.BR kolu\\-run (1)\n");
}

/* Leaves *page empty. */
static void save(const char *folder, const char *name, struct buf *page)
{
	AUTO(freep) char *path = xasprintf("%s/%s.1", folder, name);
	FILE *file = fopen(path, "we");

	if (!file || fwrite(page->ptr, page->len, 1, file) != 1 || fclose(file)) {
		perror(path);
		exit(1);
	}
	buf_free(page);
}

int main(int argc, char **argv)
{
	struct buf page = { 0 };

	if (argc != 2) {
		fputs("usage: manual FOLDER\n", stderr);
		return 1;
	}
	for (size_t i = 0; command_at(i); i++) {
		AUTO(freep) char *name = xasprintf("kolu-%s", command_at(i)->name);

		write_verb(name, command_at(i), &page);
		save(argv[1], name, &page);
	}
	write_committee(&page);
	save(argv[1], "kolu-committee", &page);
	write_tmux(&page);
	save(argv[1], "kolu-tmux", &page);
	write_fsck(&page);
	save(argv[1], "kolu-fsck", &page);
	for (size_t i = 0; i < COUNT(DAEMON_PAGES); i++) {
		write_daemon(&DAEMON_PAGES[i], &page);
		save(argv[1], DAEMON_PAGES[i].name, &page);
	}
	write_overview(&page);
	save(argv[1], "kolu", &page);
	return 0;
}
