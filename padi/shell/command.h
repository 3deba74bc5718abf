/* shell/command.h: command lines, and how the user's shell is started with its first. */
#pragma once
#include "proto/base/error.h"
#include "proto/base/strv.h"

/* The programs that are known to be shells. */
#define COMMAND_SHELLS "bash zsh fish sh dash ksh mksh tcsh csh nu elvish xonsh"

/* One line that bash, zsh, fish and sh all read back as these words. The caller frees. */
char *command_quote(const struct strv *argv);
/* Take one word off the front of *line, without its quotes; the caller frees. At a command's end
 * it gives NULL, and leaves *line at the separator. */
char *command_take_word(const char **line);
/* The line that the text of a hook's command mark stands for. The caller frees. */
char *command_from_mark(struct bytes mark);

/* Whether kolu has a start-up hook for the shell of that name. */
bool command_has_hook(const char *shell);
/* Fill the empty *argv with the start of the shell that env names, and add to env what its hook
 * needs. command may be NULL. Returns whether the hook marks the first prompt, or -1. */
int command_prepare(const char *machine_folder, const char *command, struct strv *env,
                    struct strv *argv, struct error *err);
