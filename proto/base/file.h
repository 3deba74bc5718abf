/* file.h: whole files, private to the user. Functions return 0 or a negative errno. */
#pragma once
#include "proto/base/buf.h"

/* Append the content; -EFBIG past max bytes. */
int file_read(const char *path, size_t max, struct buf *out);
/* Readers see the old content or the new, never a part, however many write at once. Writes
 * nothing if they are the same. */
int file_replace(const char *path, struct bytes content);
/* The same for a file that the user edits too: through any link, with its mode and owner kept, and
 * on disk before it takes the old one's place. */
int file_rewrite(const char *path, struct bytes content);
/* Like mkdir -p, with mode 0700. */
int file_make_directory(const char *path);
