/* schema.h: open the database and bring it to this build's schema.
 * A file that is damaged, foreign or newer is refused before anything is written to it. */
#pragma once
#include <sqlite3.h>

#include "proto/lib/buf.h"
#include "proto/lib/error.h"

/* Step n takes a database from version n to version n + 1. Released steps never change. */
struct schema {
	const char *const *steps;
	int version;
};
extern const struct schema padi_schema;

/* An older file is copied to PATH.vN first. Error kinds: database-damaged, database-newer,
 * database. */
int schema_open(const char *path, const struct schema *schema, sqlite3 **out, struct error *err);
/* A copy in memory, brought to the schema. It writes no file, so it works on a full or read-only
 * disk. Returns the file's version, or 0 with empty tables if path is NULL or holds no database
 * yet. The caller closes *copy, also after a failure. This process must not have the file open, as
 * it would lose its locks. */
int schema_read(const char *path, const struct schema *schema, sqlite3 **copy, struct error *err);
/* Whether schema_open would work, found out on a copy in memory. */
int schema_try(const char *path, const struct schema *schema, struct error *err);
/* A copy in memory of the file as it is. The caller closes *copy, also after a failure. */
int schema_snapshot(const char *path, sqlite3 **copy, struct error *err);
/* Append a copy in memory as a whole file, with none of the bytes of rows that were deleted. */
int schema_serialize(sqlite3 *copy, struct buf *image, struct error *err);
/* Write the file anew and empty its log, so that neither has a byte of a row that was deleted or
 * changed. It is on the disk on return. */
int schema_compact(sqlite3 *db, const char *path, struct error *err);
/* Wait until what was written is on the disk. A commit alone does not. */
int schema_sync(sqlite3 *db, struct error *err);
/* For AUTO(). */
void schema_close(sqlite3 **db);
/* Close it without writing its log into the file, which may be damaged or another's. Leaves NULL.
 */
void schema_abandon(sqlite3 **db);
/* The first column of the first row, or -1. */
int schema_number(sqlite3 *db, const char *sql);

/* Describe the connection's last failure. Returns -1. */
int schema_fail(sqlite3 *db, const char *path, struct error *err);
