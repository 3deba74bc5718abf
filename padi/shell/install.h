/* shell/install.h: the files that terminals rely on, in a place that outlasts upgrades:
 * the start-up hooks in MACHINE/shell, and a link to kolu in MACHINE/bin. */
#pragma once
#include "proto/lib/error.h"

/* Writes only what is missing or differs. Blocks. */
int shell_install(const char *machine_folder, struct error *err);

/* Where the sender with that token keeps a command that is not fit to be typed. What is left there
 * for a day is removed by shell_install. The caller frees. */
char *shell_script_path(const char *machine_folder, const char *id, int64_t token);
/* Delete those of a terminal. Blocks, and returns 0 or a negative errno. */
int shell_remove_scripts(const char *machine_folder, const char *id);
