/* git/files.h: the files of a checkout, and none beyond it. Every call blocks. */
#pragma once
#include <sys/stat.h>

#include "padi/git/repository.h"
#include "proto/wire/pack.h"
#include "proto/wire/value.h"

enum { FILES_CONTENT_MAX = MIB };

/* given, as a plain path from top, or NULL: kind "outside-repository". The caller frees. */
char *files_relative(const char *top, const char *given, struct error *err);
/* Returns an O_PATH descriptor, and fills *st. Links are followed only as far as they stay inside,
 * and the last one only if follow. Kinds "outside-repository" and "no-such-file". */
int files_open(const char *top, const char *path, bool follow, struct stat *st, struct error *err);
/* Kind "ignored-file" if git ignores what files_open found, and args has refuseIgnored. */
int files_check_ignored(int fd, const char *path, value *args, struct error *err);
/* Returns a descriptor that reads what files_open found. Kind "not-a-file" unless it is regular. */
int files_reopen(int fd, const char *path, struct error *err);
/* Append what fd holds, or as a link says, up to FILES_CONTENT_MAX and in whole characters.
 * Returns 1 if there is more, 0, or -1: kind "not-a-file". */
int files_content(int fd, const char *path, struct buf *out, struct error *err);

/* fs_listAll. */
int files_list(const struct layout *l, value *args, struct pack *out, struct error *err);
