/* dbfile.h: an SQLite database as files: the main one and its write-ahead log. SQLite goes
 * on writing to files that have been deleted or replaced, so its users look for that themselves.
 * Every call blocks, and failures are negative errnos. */
#pragma once
#include <sys/types.h>

#include "proto/lib/strv.h"

/* All is 0 for a file that does not exist. */
struct dbfile_stamp {
	ino_t inode, log_inode;
	off_t size, log_size;
	int64_t modified_ns;
};

int dbfile_stamp(const char *path, struct dbfile_stamp *out);
/* After a write of our own. The stamp stays as it was if the files are not the same ones. */
void dbfile_restamp(const char *path, struct dbfile_stamp *stamp);
/* Whether another program has deleted, replaced or written to the files, other than by adding to
 * the log as SQLite does: 1, 0 or a failure. */
int dbfile_has_changed(const char *path, const struct dbfile_stamp *stamp);
/* Whether another process has it open in SQLite. This process must not. */
bool dbfile_is_in_use(const char *path);

/* The name that dbfile_move_aside would give it. The caller frees. */
int dbfile_aside_path(const char *path, char **out);
/* Rename it and its log to PATH.damaged, or PATH.damaged-N, so that nothing is overwritten. Empty
 * files are just removed. It must be closed. */
int dbfile_move_aside(const char *path);

/* The rest is for files that are not open. */

/* The length of name without the ending that marks a log or another of SQLite's side files. */
size_t dbfile_main_length(const char *name);
/* The schema version in the main file's header. */
int dbfile_version(const char *path);
/* Whether any of the texts occurs in it or in its log: 1, 0 or a failure. */
int dbfile_contains(const char *path, const struct strv *texts);
/* Whether it has no log, and is the image but for the header, which counts transactions. */
bool dbfile_equals(const char *path, struct bytes image);

/* Begins the name of a file that is written to take a database's place. */
#define DBFILE_DRAFT ".partial"
/* Both are on the disk on return. The image is whole before it gets the name. */
int dbfile_replace(const char *path, struct bytes image);
int dbfile_remove(const char *path);
