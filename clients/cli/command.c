#include "clients/cli/command.h"

/* clang-format off */
const struct command_group command_groups[] = {
	{ "Terminals", (const struct command *const[]){
		&command_run, &command_create, &command_ls, &command_attach, &command_detach,
		&command_resize, &command_rename, &command_kill, NULL } },
	{ "Reading and typing", (const struct command *const[]){
		&command_send, &command_exec, &command_wait, &command_snapshot, &command_history,
		&command_screenshot, &command_grep, NULL } },
	{ "Agents", (const struct command *const[]){
		&command_ask, &command_debrief, &command_inbox, &command_watch, &command_explain,
		&command_worktree, &command_mcp, &command_surface, &command_brain, NULL } },
	{ "Keeping and bringing back", (const struct command *const[]){
		&command_sleep, &command_wake, &command_restore, &command_pin, &command_unpin,
		NULL } },
	{ "The browser and other hosts", (const struct command *const[]){
		&command_web, &command_host, &command_relay, NULL } },
	{ "The daemons and set-up", (const struct command *const[]){
		&command_status, &command_upgrade, &command_stop, &command_setup, &command_doctor,
		&command_shell_init, &command_completion, NULL } },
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
