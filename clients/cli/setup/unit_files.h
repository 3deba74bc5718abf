/* unit_files.h: the files that make systemd run the programs beside this kolu. A file that `kolu
 * setup` did not write is never touched. */
#pragma once
#include "proto/endpoint/root.h"

/* Write the units, unless a package has installed the same ones, and their settings. With root
 * NULL, remove them. Reports each change on stdout, and returns their number, or -1. */
int unit_files_sync(const struct root *root, struct error *err);
/* Rewrite the outdated units, but not their settings, and print nothing. */
int unit_files_refresh(struct error *err);
/* The name of the first unit that unit_files_refresh would change, or NULL. */
const char *unit_files_outdated(void);
