/* unit_files.h: the files that make systemd run the programs beside this kolu. A file that `kolu
 * setup` did not write is never touched. */
#pragma once
#include "proto/endpoint/root.h"

/* Write the units, unless a package has installed the same ones, and their settings. With root
 * NULL, remove them. Reports each change on stdout, and returns their number, or -1. */
int unit_files_sync(const struct root *root, struct error *err);
/* The same for the units alone, and silently. */
int unit_files_refresh(struct error *err);
/* The first unit that these would change, or NULL. */
const char *unit_files_outdated(void);
