/* safe_open.h: open one of padi's SQLite files, and migrate it to this build's schema.
 *
 * The file is checked first, by a reader that writes nothing, so a file that fails is left exactly
 * as it was. Failures are ERR_DATABASE_DAMAGED, ERR_DATABASE_NEWER, ERR_DATABASE_TOO_OLD, and
 * ERR_DATABASE for an I/O error. This process must not have the file open already, because the
 * check would release that connection's locks. Every call blocks. */
#pragma once
#include "proto/lib/sql.h"

/* Open db->path for writing, creating it if need be. A file of an older version N is first copied
 * to PATH.vN. After a failure db is closed. */
int safe_open(struct sql *db, const struct sql_schema *schema, struct error *err);
/* Open a copy of copy->path in memory, which works on a full or read-only disk. Returns the file's
 * version, or 0, with empty tables, if it is missing or empty. After a failure copy is closed. */
int safe_open_copy(struct sql *copy, const struct sql_schema *schema, struct error *err);
/* Find out on such a copy whether the file can be read and migrated. */
int safe_open_check(const char *path, const struct sql_schema *schema, struct error *err);
