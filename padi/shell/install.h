/* install.h: the files that terminals rely on, in a place that outlasts upgrades: the start-up
 * hooks in MACHINE/shell, and the links to kolu and the tmux stand-in that are on their PATH. */
#pragma once
#include "proto/lib/error.h"

/* Writes only what is missing or differs. Blocks. */
int shell_install(struct error *err);

/* The file for an `exec` command that is too long to type, or not plain ASCII. shell_install
 * deletes any that is a day old. The caller frees. */
char *shell_script_path(const char *id, int64_t token);
/* Delete a terminal's scripts. Blocks, and returns 0 or a negative errno. */
int shell_remove_scripts(const char *id);
