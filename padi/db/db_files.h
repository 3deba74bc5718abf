/* db_files.h: an SQLite database as plain files: the main file, its write-ahead log (the "log"),
 * and SQLite's other side files. Every call blocks, and failures are negative errnos. */
#pragma once
#include <sys/types.h>

#include "proto/lib/strv.h"

/* SQLite goes on writing to files that have been deleted or replaced, so its users compare stamps
 * to notice that. The fields of a missing file are 0. */
struct db_files_stamp {
	ino_t inode, log_inode;
	off_t size, log_size;
	int64_t modified_ns, log_modified_ns; /* a log can be emptied and grow to the same size */
};

int db_files_stamp(const char *path, struct db_files_stamp *out);
/* Update the stamp after a write of our own, unless the files have been replaced meanwhile. */
void db_files_restamp(const char *path, struct db_files_stamp *stamp);
/* Whether another program has deleted, replaced or written to the files, other than by appending to
 * the log: 1, 0 or a failure. */
int db_files_has_changed(const char *path, const struct db_files_stamp *stamp);

/* This process must not have the database open when it calls any of the following. */

/* Whether another process has the database open in SQLite. */
bool db_files_is_in_use(const char *path);
/* The first name that is free among PATH.damaged, PATH.damaged-2 and so on. The caller frees. */
int db_files_aside_path(const char *path, char **out);
/* Rename the database and its log to that name. Empty files are just removed. */
int db_files_move_aside(const char *path);

/* The length of name without the suffix of a side file, such as "-wal". */
size_t db_files_main_length(const char *name);
/* The schema version in the main file's header. */
int db_files_version(const char *path);
/* Whether any of the texts occurs in any of the files: 1, 0 or a failure. */
int db_files_contains(const char *path, const struct strv *texts);
/* Whether the database has no log, and equals image after the header, which counts commits. */
bool db_files_equals(const char *path, struct bytes image);

/* The name, or the start of the name, of a file that is being written to replace a database. */
#define DB_FILES_DRAFT ".partial"
/* Both are on the disk on return. The new file gets its name only once it is complete. */
int db_files_replace(const char *path, struct bytes image);
int db_files_remove(const char *path);
