/* file.h: whole files, private to the user. Functions return 0 or a negative errno. */
#pragma once
#include "proto/base/buf.h"

/* Append the content; -EFBIG past max bytes. */
int file_read(const char *path, size_t max, struct buf *out);
/* Readers see the old content or the new, never a part. Writes nothing if they are the same. */
int file_replace(const char *path, struct bytes content);
/* Like mkdir -p, with mode 0700. */
int file_make_directory(const char *path);
