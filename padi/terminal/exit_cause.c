#include "padi/terminal/exit_cause.h"

#include <signal.h>

#include "padi/base/cmdline_quoting.h"
#include "padi/base/text.h"
#include "proto/lib/clock.h"

enum { CAUSE_MS = 5000 };

static bool is_fatal(int signo)
{
	return signo == SIGHUP || signo == SIGTERM || signo == SIGKILL;
}

bool exit_cause_is_killed_status(int status)
{
	return is_fatal(status - 128);
}

bool exit_cause_follows_input(const struct observed *o)
{
	return o->input_ms && clock_now_ms() - o->input_ms < CAUSE_MS;
}

bool exit_cause_runs_a_shell(const struct record *r)
{
	return r->argv.count == 1 && word_in(basename(r->argv.items[0]), CMDLINE_SHELLS);
}

static const char *shell_of(const struct record *r)
{
	return !record_has_shell(r) && exit_cause_runs_a_shell(r) ? basename(r->argv.items[0])
	                                                          : record_shell(r);
}

/* Whether the line has a command that ends the shell. Only a command's own name counts, and not an
 * argument, as in `docker exec`. */
static bool leaves_the_shell(const char *line)
{
	bool leaves = false;

	for (; *line; line += *line != 0) {
		bool named = false;

		for (char *word; (word = cmdline_take_word(&line)); free(word)) {
			leaves |= !named && word_in(word, "exit logout bye exec");
			named |= !word_in(word, "and or builtin begin then else do {");
		}
	}
	return leaves;
}

/* Most shells die of SIGHUP. fish and zsh exit instead, with a status that users cause too. */
static bool shell_was_hung_up(const struct record *r, const struct observed *o,
                              struct exit_info exit_info)
{
	const char *shell = shell_of(r);

	if (!streq(shell, "fish") && !(streq(shell, "zsh") && exit_info.value == SIGHUP))
		return false;
	if (o->command.line)
		return !leaves_the_shell(o->command.line);
	return !(o->input_at_prompt && exit_cause_follows_input(o));
}

bool exit_cause_is_external(const struct record *r, const struct observed *o,
                            struct exit_info exit_info)
{
	bool agent_is_root =
	        r->agent.kind && (r->agent.process.pid == record_pid(r) ||
	                          (!record_has_shell(r) && !exit_cause_runs_a_shell(r)));
	bool restarts_root = r->restart.command && !record_has_shell(r);

	if (exit_info.kind == EXIT_BY_SIGNAL)
		return is_fatal(exit_info.value);
	if (exit_info.kind != EXIT_BY_CODE)
		return (r->agent.kind || r->program.name || restarts_root || *shell_of(r)) &&
		       !exit_cause_follows_input(o);
	/* Agents and servers catch those signals, and exit with 0 or with 128 plus the signal. */
	if (agent_is_root || restarts_root)
		return exit_cause_is_killed_status(exit_info.value) ||
		       (!exit_info.value && !exit_cause_follows_input(o));
	if (r->program.name && exit_cause_is_killed_status(exit_info.value) && !record_has_shell(r))
		return true;
	/* A shell may exit because its agent was killed, as in `claude; exit`. */
	return (r->agent.kind && !exit_cause_follows_input(o)) ||
	       shell_was_hung_up(r, o, exit_info);
}
