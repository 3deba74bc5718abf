/* file.h: whole files, private to the user. Functions return 0 or a negative errno. */
#pragma once
#include "proto/lib/buf.h"
#include "proto/lib/strv.h"

/* Append the content; -EFBIG past max bytes. */
int file_read(const char *path, size_t max, struct buf *out);
/* Replace a file atomically and durably, also with concurrent writers. Writes nothing if the
 * content is unchanged. */
int file_replace(const char *path, struct bytes content);
/* For a file that need not outlast a power cut. */
int file_replace_unsynced(const char *path, struct bytes content);
/* As file_replace, for a file that the user edits too: symlinks are followed, and its mode and
 * owner are kept. */
int file_rewrite(const char *path, struct bytes content);
/* Wait until a file's content, or the names in a folder, are on the disk. */
int file_sync(const char *path);
/* Like mkdir -p, with mode 0700. */
int file_make_directory(const char *path);
/* Make one folder, maybe in a shared place. Returns whether it is now one that is ours alone. */
bool file_make_private_folder(const char *path);
/* Makes the folder too. A file that is there already stays as it is. */
int file_create_empty(const char *folder, const char *name);
/* Append the names in a folder. Here and in file_remove_prefixed, a missing folder is empty. */
int file_list(const char *folder, struct strv *names);
/* Delete the files whose names start with prefix. */
int file_remove_prefixed(const char *folder, const char *prefix);
/* Delete a folder with all that it holds, as far as that can be done. No link is followed, and no
 * mount is entered. */
void file_remove_tree(const char *path);

/* The steps of file_replace. Taking each step for many files before the next lets them share one
 * wait for the disk. The draft, a temporary file, is freed by a failed step and by the rename. */
struct file_draft {
	char *name; /* NULL if there is nothing to write */
	int fd;
};
int file_draft_write(const char *path, struct bytes content, struct file_draft *out);
int file_draft_sync(struct file_draft *draft);
int file_draft_rename(struct file_draft *draft, const char *path);
