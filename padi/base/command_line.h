/* base/command_line.h: reading what was typed at a shell, and quoting words for one. */
#pragma once
#include "proto/lib/strv.h"

/* The programs that are known to be shells. */
#define COMMAND_SHELLS "bash zsh fish sh dash ksh mksh tcsh csh nu elvish xonsh"

/* Take one word off the front of *line, without its quotes; the caller frees. At a command's end
 * it gives NULL, and leaves *line at the separator. */
char *command_take_word(const char **line);
/* The line that the text of a hook's command mark stands for. The caller frees. */
char *command_from_mark(struct bytes mark);

/* One line that bash, zsh, fish and sh all read back as these words. The caller frees. */
char *command_quote(const struct strv *argv);
/* The same, with every argument in quotes, where no global alias, abbreviation or spelling
 * correction reaches it. */
char *command_quote_arguments(const struct strv *argv);
/* As command_quote, for words that end in NULL. */
char *command_quote_words(const char *const *words);
