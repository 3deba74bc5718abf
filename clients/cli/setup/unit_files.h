/* setup/unit_files.h: the files that make systemd run the programs beside this kolu.
 * Each change is told on stdout. A file that `kolu setup` did not write is never touched. */
#pragma once
#include "proto/endpoint/root.h"

/* Write the units, unless a package's already say the same, and their settings. Returns the number
 * of changes, or -1. */
int unit_files_install(const struct root *root, struct error *err);
/* Returns the number of changes, or -1. */
int unit_files_remove(struct error *err);
/* The same for the units alone, and without telling. */
int unit_files_refresh(struct error *err);
/* The first unit that unit_files_install would change, or NULL. */
const char *unit_files_outdated(void);
