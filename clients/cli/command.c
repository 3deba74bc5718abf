#include "clients/cli/command.h"

/* In the order of the help page. */
const struct command *const commands[] = {
	&command_run,     &command_create,  &command_ls,     &command_attach,
	&command_detach,  &command_send,    &command_wait,   &command_snapshot,
	&command_history, &command_resize,  &command_rename, &command_kill,
	&command_status,  &command_upgrade, &command_stop,   NULL,
};
