/* tree_copy.h: copy regular files and folders to or from a place that another program can write.
 * No symbolic link is followed or copied, so a sandboxed program cannot redirect a read or a write.
 * Every call blocks, and fails with a negative errno. */
#pragma once
#include "proto/lib/base.h"

enum tree_copy_mode {
	TREE_COPY_UPDATE,  /* bring each copy up to date, and give it the original's mtime */
	TREE_COPY_MISSING, /* leave every file that exists as it is */
};

/* Returns a descriptor for the folder at an absolute path that has no symbolic link in it. */
int tree_open_folder(const char *path, bool creates);
/* Returns a descriptor for the regular file at a relative path. flags are as for open. */
int tree_open_file(int folder, const char *path, int flags);
/* Copy the file or folder at a relative path, or at ".", to the same path under `to`. The copies
 * are private and durable. A path that does not exist is no error. -EFBIG past 2 GiB. */
int tree_copy(int from, int to, const char *path, enum tree_copy_mode mode);
