/* shell_start.h: how the user's shell is started, with its hook and its first command. */
#pragma once
#include <sys/types.h>

#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* Whether kolu has a start-up hook for the shell of that name. */
bool shell_has_hook(const char *shell);
/* Fill the empty *argv with the start of the shell that env names, and add to env what its hook
 * needs. command may be NULL. Sets *hidden_argument if there is one, as for pty_spawn. Returns
 * whether the hook marks the first prompt, or -1. */
int shell_start_prepare(const char *command, struct strv *env, struct strv *argv,
                        size_t *hidden_argument, struct error *err);
/* Whether a process that was started as the shell of that name has become another program or
 * another shell, which lacks the hook. */
bool shell_is_replaced(const char *shell, pid_t pid);
