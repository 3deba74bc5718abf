/* kolu: parse the command line, and run the command that it names or print its help. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "clients/cli/codex_terminal.h"
#include "clients/common/output.h"
#include "proto/lib/build.h"
#include "proto/lib/fd.h"

/* Otherwise a socket could become descriptor 1, and be sent our output. */
static void occupy_standard_descriptors(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR | O_CLOEXEC) < 0)
			_exit(1);
}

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

static void help_overview(struct buf *out)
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

static void help_command(const struct command *c, struct buf *out)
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

static int print_help(const struct invocation *in)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (flag_value(in, "version"))
		buf_printf(&text, "kolu %s (build %s)\n", build_version, build_id);
	else if (in->command && in->command->help)
		in->command->help(in, &text);
	else if (in->command)
		help_command(in->command, &text);
	else
		help_overview(&text);
	if (flag_value(in, "version") || flag_value(in, "help")) {
		output_write(buf_bytes(&text));
		return 0;
	}
	fd_write_all(STDERR_FILENO, buf_bytes(&text));
	return 1;
}

static int run_on_host(const struct invocation *in, struct error *err)
{
	AUTO(strv_free) struct strv words = { 0 };

	strv_add(&words, in->command->name);
	arguments_format_flags(in, "host", &words);
	strv_add(&words, "--");
	strv_add_all(&words, in->words.items);
	return endpoint_run_command(&in->endpoint, &words, err);
}

/* For a command without a run function. A change first resolves the word to an id, as the word
 * might name another terminal by the time of a retry. */
static int call_verb(struct invocation *in, struct error *err)
{
	const struct command *c = in->command;
	AUTO(message_free) struct message terminal = { 0 }, reply = { 0 };
	AUTO(pack_free) struct pack args = { 0 };
	const char *id = in->words.count ? in->words.items[0] : NULL;

	if ((c->pack && c->pack(in, &args, err) < 0) ||
	    (c->id & ID_MODIFIED && rpc_call_on(&in->padi, VERB_GET, id, &terminal, err) < 0))
		return -1;
	pack_exact(&args, "id", terminal.body ? result_id(terminal.body) : id);
	if (rpc_call(&in->padi, c->verb, &args, RPC_ANSWER_MS, &reply, err) < 0)
		return -1;
	if (flag_value(in, "json") || !c->print)
		output_json(reply.body);
	else
		c->print(in, reply.body);
	return 0;
}

static int dispatch(int argc, char **argv, struct invocation *in, struct error *err)
{
	if (arguments_parse(argc, argv, in, err) < 0) {
		output_complaint("%s", err->message);
		return in->command ? MAX(in->command->usage_status, 1) : 1;
	}
	if (!in->command || !in->command->keeps_signals) {
		signal(SIGPIPE, SIG_IGN);
		signal(SIGCHLD, SIG_DFL); /* while it is ignored, waitpid gets no status */
		output_on_interrupt(NULL);
	}
	if (!in->command || flag_value(in, "help") || flag_value(in, "version"))
		return print_help(in);
	if (endpoint_choose(flag_value(in, "socket"), flag_value(in, "state-root"),
	                    flag_value(in, "host"), &in->endpoint, err) < 0) {
		output_complaint("%s", err->message);
		return MAX(in->command->endpoint_status, 1);
	}
	in->padi = rpc_new(&in->endpoint, DAEMON_PADI);
	in->padi.on_wait = output_wait;
	if (codex_terminal_correct(in, err) < 0)
		return -1;
	int status = in->command->runs_on_host ? run_on_host(in, err) : ENDPOINT_HERE;
	if (status != ENDPOINT_HERE)
		return status;
	return in->command->run ? in->command->run(in, err) : call_verb(in, err);
}

int main(int argc, char **argv)
{
	static struct invocation in;
	struct error err;

	occupy_standard_descriptors();
	int status = dispatch(argc, argv, &in, &err);
	if (status >= 0)
		return status;
	output_complaint("%s", err.message);
	return 1;
}
