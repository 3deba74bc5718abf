/* sensors/agents/foreign_db.h: read another program's SQLite database without its noticing. Even a
 * read-only connection takes locks, and makes and repairs the -wal and -shm files; an owner that
 * meets one of those locks without a busy timeout fails. This takes no lock and writes nothing.
 * Instead, the reader asks afterwards whether the owner overwrote anything that it may have read.
 * These calls wait for the disk. */
#pragma once
#include <sqlite3.h>

#include "proto/lib/base.h"

struct foreign_db;

/* NULL if there is no such database. */
struct foreign_db *foreign_db_open(const char *path);
/* For AUTO. Harmless on NULL. */
void foreign_db_closep(struct foreign_db **db);
/* Borrowed, and in a read transaction that began at the latest commit. */
sqlite3 *foreign_db_connection(const struct foreign_db *db);
/* Whether all that has been read so far was of that one commit. If not, discard it and reopen. */
bool foreign_db_is_consistent(const struct foreign_db *db);
