/* unit_files.h: the files that make systemd run the programs beside this kolu. A file that `kolu
 * setup` did not write is never touched. The first three functions return the number of changes, or
 * -1. */
#pragma once
#include "proto/endpoint/root.h"

/* Write the units, unless a package has installed the same ones, and their settings. This and the
 * next report each change on stdout. */
int unit_files_install(const struct root *root, struct error *err);
int unit_files_remove(struct error *err);
/* Bring the units up to date, silently, and leave their settings alone. */
int unit_files_refresh(struct error *err);
/* The first unit that unit_files_install would change, or NULL. */
const char *unit_files_outdated(void);
