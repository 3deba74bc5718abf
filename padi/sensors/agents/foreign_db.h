/* foreign_db.h: read another program's SQLite database without disturbing that program. Even a
 * read-only connection takes locks, and creates and repairs the -wal and -shm files; an owner that
 * meets such a lock without a busy timeout fails. This reader takes no lock and writes nothing.
 * Instead, the caller asks afterwards whether the owner overwrote anything that it may have read.
 * Every call blocks. */
#pragma once
#include "proto/lib/sql.h"

struct foreign_db;

/* NULL if there is no such database. */
struct foreign_db *foreign_db_open(const char *path);
/* For AUTO. Harmless on NULL. */
void foreign_db_closep(struct foreign_db **db);
/* Borrowed, and in a read transaction that began at the latest commit. */
const struct sql *foreign_db_connection(const struct foreign_db *db);
/* Whether everything read so far came from that commit. If not, discard it and reopen. */
bool foreign_db_is_consistent(const struct foreign_db *db);
