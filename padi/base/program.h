/* base/program.h: finding programs on the disk, and reading scripts. Every call blocks. */
#pragma once
#include "proto/lib/strv.h"

/* The absolute path of the executable file that a shell in that directory, with that PATH, would
 * run for word. Links are not followed. The caller frees. NULL if there is none; path may be NULL.
 */
char *program_find(const char *word, const char *path, const char *directory);
/* The text of a file that starts with "#!", else NULL; also for a very large one. The caller frees.
 */
char *program_read_script(const char *file);
/* Either may be NULL, which is the same as nothing. */
bool program_is_same_file(const char *a, const char *b);
