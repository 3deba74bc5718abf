/* executable.h: finding programs on the disk, and reading scripts. Every call blocks. */
#pragma once
#include "proto/lib/strv.h"

/* The executable file that a shell would run for word, given that PATH (which may be NULL) and that
 * current directory; or NULL. The path is absolute, with links unresolved. The caller frees. */
char *executable_find(const char *word, const char *path, const char *directory);
/* The text of a file that starts with "#!" and is not very large, or NULL. The caller frees. */
char *executable_read_script(const char *file);
/* False if either is NULL or missing. */
bool executable_is_same(const char *a, const char *b);
