#include "clients/cli/command.h"

/* clang-format off */
const struct command_group command_groups[] = {
	{ "Terminals", (const struct command *const[]){
		&command_run,
		&command_create,
		&command_ls,
		&command_attach,
		&command_detach,
		&command_resize,
		&command_rename,
		&command_kill,
		NULL } },
	{ "Reading and typing", (const struct command *const[]){
		&command_send,
#if __has_include("clients/cli/commands/exec.c")
		&command_exec,
#endif
		&command_wait,
		&command_snapshot,
		&command_history,
#if __has_include("clients/cli/commands/screenshot.c")
		&command_screenshot,
#endif
#if __has_include("clients/cli/commands/grep.c")
		&command_grep,
#endif
		NULL } },
	{ "Agents", (const struct command *const[]){
#if __has_include("clients/cli/commands/ask.c")
		&command_ask,
#endif
#if __has_include("clients/cli/commands/debrief.c")
		&command_debrief,
#endif
#if __has_include("clients/cli/commands/inbox.c")
		&command_inbox,
#endif
#if __has_include("clients/cli/commands/watch.c")
		&command_watch,
#endif
#if __has_include("clients/cli/commands/explain.c")
		&command_explain,
#endif
#if __has_include("clients/cli/commands/worktree.c")
		&command_worktree,
#endif
#if __has_include("clients/cli/commands/mcp.c")
		&command_mcp,
#endif
#if __has_include("clients/cli/commands/surface.c")
		&command_surface,
#endif
		NULL } },
	{ "Keeping and bringing back", (const struct command *const[]){
#if __has_include("clients/cli/commands/revive.c")
		&command_sleep,
#endif
#if __has_include("clients/cli/commands/revive.c")
		&command_wake,
#endif
#if __has_include("clients/cli/commands/revive.c")
		&command_restore,
#endif
#if __has_include("clients/cli/commands/revive.c")
		&command_pin,
#endif
#if __has_include("clients/cli/commands/revive.c")
		&command_unpin,
#endif
		NULL } },
	{ "Other hosts", (const struct command *const[]){
		&command_host,
		&command_relay,
		NULL } },
	{ "The daemons and set-up", (const struct command *const[]){
		&command_status,
		&command_upgrade,
		&command_stop,
#if __has_include("clients/cli/commands/setup.c")
		&command_setup,
#endif
#if __has_include("clients/cli/commands/doctor.c")
		&command_doctor,
#endif
#if __has_include("clients/cli/commands/shell_init.c")
		&command_shell_init,
#endif
#if __has_include("clients/cli/commands/completion.c")
		&command_completion,
#endif
		NULL } },
	{ 0 },
};
/* clang-format on */

const struct command *command_at(size_t index)
{
	for (const struct command_group *g = command_groups; g->title; g++)
		for (const struct command *const *c = g->commands; *c; c++)
			if (index-- == 0)
				return *c;
	return NULL;
}
