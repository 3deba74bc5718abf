/* cmdline_quoting.h: splitting a shell command line into words, and quoting words for a shell. */
#pragma once
#include "proto/lib/strv.h"

/* The programs that are known to be shells. */
#define CMDLINE_SHELLS "bash zsh fish sh dash ksh mksh tcsh csh nu elvish xonsh"

/* Take one word off the front of *line, and return it unquoted; the caller frees. At the end of a
 * command, returns NULL and leaves *line at the separator. */
char *cmdline_take_word(const char **line);
/* Decode the \xNN escapes in the command line that a shell's hook reports. The caller frees. */
char *cmdline_from_mark(struct bytes mark);

/* One line that bash, zsh, fish and sh all read back as these words. The caller frees. */
char *cmdline_quote(const struct strv *argv);
/* The same, but every argument is quoted, so that no global alias, abbreviation or spelling
 * correction can change it. */
char *cmdline_quote_arguments(const struct strv *argv);
/* As cmdline_quote, for an array that ends in NULL. */
char *cmdline_quote_words(const char *const *words);
