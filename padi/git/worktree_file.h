/* worktree_file.h: one file of a checkout, as snapshots and their patches see it. Paths are
 * relative to top. The calls that take a path block. */
#pragma once
#include <sys/stat.h>

#include "proto/lib/buf.h"

/* A larger file is never read. */
enum { WORKTREE_FILE_MAX = 8 * MIB };

/* git's modes. */
enum file_mode {
	MODE_ABSENT = 0,
	MODE_FOLDER = 0040000,
	MODE_FILE = 0100644,
	MODE_EXECUTABLE = 0100755,
	MODE_SYMLINK = 0120000,
	/* git's mode for a submodule, used here for anything whose content is not recorded. */
	MODE_OPAQUE = 0160000,
};

/* FIFOs, sockets and devices are absent, as they are for git. */
enum file_mode worktree_file_mode(const struct stat *st);
/* A hash of what changes when a file is written. It is never 0, and outlasts a reboot. */
uint64_t worktree_file_signature(const struct stat *st);
/* Whether the file has changed so recently that another change could leave the same signature. */
bool worktree_file_is_racy(const struct stat *st);

/* lstat, except that a path through a symbolic link does not exist. Returns 0 or a negative errno,
 * which is -ENOENT for any path that does not exist. */
int worktree_file_stat(const char *top, const char *path, struct stat *st);
/* Append a file's content or a link's target. Returns 0 or a negative errno. */
int worktree_file_read(const char *top, const char *path, enum file_mode mode, struct buf *out);

/* Turn each CRLF into LF. Returns whether every LF had a CR, so that crlf_add would undo it. */
bool crlf_remove(struct buf *text);
/* Put a CR before each LF. */
void crlf_add(struct buf *text);
