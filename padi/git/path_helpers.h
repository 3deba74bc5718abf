/* path_helpers.h: small operations on paths. The caller frees each string that is returned. */
#pragma once
#include "padi/base/text.h"

/* Whether directory/name exists. A symbolic link counts, wherever it leads. */
bool path_exists(const char *directory, const char *name);
/* The content of a small regular file without its final line end, or NULL. */
char *path_read_line(const char *directory, const char *name);
/* All of path before its last slash, which it must have. */
char *path_parent(const char *path);
