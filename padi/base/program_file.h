/* program_file.h: tell one installation of a program from the next. Every call blocks.
 *
 * Times of modification say nothing: npm gives every file the same one, and `touch` changes it. */
#pragma once
#include <sys/stat.h>

#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* A number that changes when the path comes to lead to another file, or when the file's size or
 * its first bytes change. It is positive, or 0 if there is no such file. path may be NULL. */
int64_t program_file_identity(const char *path);
/* Append each symbolic link that an absolute path leads through, and then the file at its end. */
void program_file_trace(const char *path, struct strv *out);
/* Whether that file, or that link itself, was made after a time. */
bool program_file_is_newer(const char *path, int64_t epoch_ms);
/* Fails, with ERR_BAD_PROGRAM, if the file is no whole program: it is empty or cut short,
 * or names an interpreter that is missing. */
int program_file_check(const char *path, struct error *err);
/* Whether the file has changed in any way since a process started at that time. This goes by ctime,
 * which unlike mtime cannot be set back. */
bool program_file_changed_after(const struct stat *st, int64_t epoch_ms);
