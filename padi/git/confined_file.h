/* confined_file.h: open a path that a client has given, without leaving the checkout or entering
 * its .git. Paths that would do either fail with ERR_OUTSIDE_REPOSITORY. Every call blocks. */
#pragma once
#include <sys/stat.h>

#include "proto/lib/error.h"

/* The most of a file's content, or of its diff, that one reply holds. */
enum { CONFINED_FILE_REPLY_MAX = MIB };

/* The given path, normalised and relative to top, or NULL on failure. The caller frees. */
char *confined_file_path(const char *top, const char *given, struct error *err);
/* Returns an O_PATH descriptor and fills *st, or -1. A symbolic link at the end of the path is
 * followed only if follow is set. A missing file is ERR_NO_SUCH_FILE. */
int confined_file_open(const char *top, const char *path, bool follow, struct stat *st,
                       struct error *err);

/* These take the descriptor from confined_file_open, and use path only in messages. */

/* Fails with ERR_IGNORED_FILE if git ignores the file. */
int confined_file_refuse_ignored(int fd, const char *path, struct error *err);
/* Returns a descriptor for reading. Fails with ERR_NOT_A_FILE unless it is a regular file. */
int confined_file_reopen(int fd, const char *path, struct error *err);
