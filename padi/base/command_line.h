/* base/command_line.h: reading what was typed at a shell. */
#pragma once
#include "proto/base/base.h"

/* The programs that are known to be shells. */
#define COMMAND_SHELLS "bash zsh fish sh dash ksh mksh tcsh csh nu elvish xonsh"

/* Take one word off the front of *line, without its quotes; the caller frees. At a command's end
 * it gives NULL, and leaves *line at the separator. */
char *command_take_word(const char **line);
/* The line that the text of a hook's command mark stands for. The caller frees. */
char *command_from_mark(struct bytes mark);
