#include "padi/restore/fate.h"

#include <ctype.h>
#include <signal.h>

#include "proto/base/clock.h"

enum { CAUSE_MS = 5000 };

static bool is_fatal(int signo)
{
	return signo == SIGHUP || signo == SIGTERM || signo == SIGKILL;
}

bool fate_is_killed_status(int status)
{
	return is_fatal(status - 128);
}

bool fate_follows_input(const struct observed *o)
{
	return o->input_ms && clock_now_ms() - o->input_ms < CAUSE_MS;
}

bool fate_runs_a_shell(const struct record *r)
{
	static const char *const SHELLS[] = { "bash", "zsh", "fish", "sh", "dash",
		                              "ksh",  "csh", "tcsh", "nu", "elvish" };

	for (size_t i = 0; r->argv.count == 1 && i < COUNT(SHELLS); i++)
		if (streq(basename(r->argv.items[0]), SHELLS[i]))
			return true;
	return false;
}

static const char *shell_of(const struct record *r)
{
	const char *path = record_has_shell(r)    ? env_get(&r->inherited, "SHELL")
	                   : fate_runs_a_shell(r) ? r->argv.items[0]
	                                          : NULL;

	return path ? basename(path) : "";
}

static bool leaves_the_shell(const char *line)
{
	static const char *const WORDS[] = { "exit", "logout", "bye", "exec" };

	for (size_t i = 0; line && i < COUNT(WORDS); i++)
		for (const char *at = line; (at = strstr(at, WORDS[i])); at++)
			if ((at == line || strchr(" ;&|", at[-1])) &&
			    !isalnum((unsigned char)at[strlen(WORDS[i])]))
				return true;
	return false;
}

/* Most shells die of a hang-up. These two exit, with a status that a user could have caused. */
static bool shell_was_hung_up(const struct record *r, const struct observed *o,
                              struct ending ending)
{
	const char *shell = shell_of(r);

	if (!streq(shell, "fish") && !(streq(shell, "zsh") && ending.value == SIGHUP))
		return false;
	if (o->command.line)
		return !leaves_the_shell(o->command.line);
	return !(o->input_at_prompt && fate_follows_input(o));
}

bool fate_is_cut_off(const struct record *r, const struct observed *o, struct ending ending)
{
	bool agent_is_root = r->agent.kind && !record_has_shell(r) && !fate_runs_a_shell(r);

	if (ending.kind == ENDING_SIGNAL)
		return is_fatal(ending.value);
	if (ending.kind != ENDING_CODE)
		return (r->agent.kind || *shell_of(r)) && !fate_follows_input(o);
	/* Agents catch these signals, and exit in good order. */
	if (agent_is_root)
		return fate_is_killed_status(ending.value) ||
		       (!ending.value && !fate_follows_input(o));
	return shell_was_hung_up(r, o, ending);
}
