#include "padi/shell/shell_start.h"

#include "padi/base/state_root.h"
#include "proto/lib/file.h"
#include "proto/lib/process.h"
#include "proto/lib/utf8.h"

/* The command reaches the hook in the variables KOLU_COMMAND_10 to _99, as the kernel limits each
 * one to 128 KiB. */
enum { PART_BYTES = 100 * KIB, PART_FIRST = 10, PART_LAST = 99 };

/* A shell's command line must not hold the hooks' path, or `pkill -f kolu` would match it. So fish
 * and sh get the path in this variable, which the hook removes. */
#define HOOKS "TERMINAL_HOOKS"

enum { STRINGS_MAX = 16 * MIB, ZSHENV_MAX = MIB };

/* Starts zsh with no start-up files but the system's zshenv, no line editor, and a first command on
 * its input, which a leading space keeps out of the history. */
static const char ZSH_FROM_INPUT[] = "exec \"$0\" -fgis +Z <<'END'\n"
                                     " exec <$TTY; source $" HOOKS "/.zshenv\n"
                                     "END\n";

bool shell_has_hook(const char *shell)
{
	return streq(shell, "bash") || streq(shell, "zsh") || streq(shell, "fish");
}

static int pass_command(const char *command, struct strv *env, struct error *err)
{
	for (int number = PART_FIRST; *command; number++) {
		/* fish would mangle half a character. */
		size_t len = utf8_whole_length(bytes_of(command), PART_BYTES);

		if (number > PART_LAST)
			return FAIL(err, ERR_TOO_LARGE, "the command is too long");
		strv_take(env, xasprintf("KOLU_COMMAND_%d=%.*s", number, (int)len, command));
		command += len;
	}
	return 0;
}

/* Whether the system's zshenv mentions ZDOTDIR. zsh reads that file before any other, so it would
 * replace kolu's ZDOTDIR or take it for the user's. */
static bool system_uses_zdotdir(void)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (file_read("/etc/zsh/zshenv", ZSHENV_MAX, &text) < 0 &&
	    file_read("/etc/zshenv", ZSHENV_MAX, &text) < 0)
		return false;
	char *rest = buf_str(&text);

	for (char *line; (line = strsep(&rest, "\n"));) {
		line += strspn(line, " \t");
		if (*line != '#' && strstr(line, "ZDOTDIR"))
			return true;
	}
	return false;
}

int shell_start_prepare(const char *command, struct strv *env, struct strv *argv,
                        size_t *hidden_argument, struct error *err)
{
	AUTO(freep) char *hooks = xasprintf("%s/shell", state_root.machine);
	AUTO(freep) char *shell = xstrdup(env_get(env, "SHELL"));
	const char *name = basename(shell);

	if (command && pass_command(command, env, err) < 0)
		return -1;
	if (streq(name, "bash")) {
		strv_add(argv, shell);
		strv_add(argv, "--rcfile");
		strv_take(argv, xasprintf("%s/hook.bash", hooks));
		*hidden_argument = argv->count - 1;
	} else if (streq(name, "zsh") && system_uses_zdotdir()) {
		env_set(env, HOOKS, hooks);
		strv_add_all(argv, (char *[]){ "/bin/sh", "-c", NULL });
		strv_add(argv, ZSH_FROM_INPUT);
		strv_add(argv, shell);
	} else if (streq(name, "zsh")) {
		if (env_get(env, "ZDOTDIR"))
			env_set(env, "KOLU_ZDOTDIR", env_get(env, "ZDOTDIR"));
		env_set(env, "ZDOTDIR", hooks);
		strv_add(argv, shell);
	} else if (streq(name, "fish")) {
		env_set(env, HOOKS, hooks);
		strv_add(argv, shell);
		strv_add(argv, "--init-command=source $" HOOKS "/hook.fish");
	} else {
		if (command) {
			env_set(env, HOOKS, hooks);
			strv_add_all(argv, (char *[]){ "/bin/sh", "-c", NULL });
			strv_add(argv, ". \"$" HOOKS "/hook.sh\"");
			strv_add(argv, "sh");
		}
		strv_add(argv, shell);
		return false;
	}
	return true;
}

/* Whether that /proc file has the text, or cannot be read: it is empty during an exec and after the
 * exit. */
static bool process_may_have(pid_t pid, const char *file, const char *text)
{
	AUTO(buf_free) struct buf strings = { 0 };

	return process_read(pid, file, STRINGS_MAX, &strings) < 0 || !strings.len ||
	       memmem(strings.ptr, strings.len, text, strlen(text));
}

/* The argument or variable that leads a shell to its hook is lost by an `exec` in a start-up file,
 * but kept by a wrapper script. */
bool shell_is_replaced(const char *shell, pid_t pid)
{
	AUTO(freep) char *zdotdir = xasprintf("ZDOTDIR=%s/shell", state_root.machine);

	if (streq(shell, "bash"))
		return !process_may_have(pid, "cmdline", "--rcfile");
	if (streq(shell, "fish"))
		return !process_may_have(pid, "cmdline", "/hook.fish");
	return streq(shell, "zsh") && !process_may_have(pid, "cmdline", "+Z") &&
	       !process_may_have(pid, "environ", zdotdir);
}
