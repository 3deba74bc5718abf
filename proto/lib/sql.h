/* sql.h: helpers over SQLite, for every program that uses it.
 *
 * Every call blocks, and one thread at a time may use a connection. A function that takes err
 * returns 0, or -1 with ERR_DATABASE or ERR_DATABASE_DAMAGED. */
#pragma once
#include <sqlite3.h>

#include "proto/lib/buf.h"
#include "proto/lib/error.h"
#include "proto/lib/strv.h"

/* A connection. The owner sets path, and perhaps remedy, before opening it; both are borrowed. */
struct sql {
	sqlite3 *handle;    /* NULL while it is closed */
	const char *path;   /* names the database in errors; a copy in memory has its source's */
	const char *remedy; /* if set, it ends each error message, and every kind is ERR_DATABASE */
};

/* migrations[N] is the script that leads to version N, and never changes once it is released. The
 * first script creates the tables. The versions before it are NULL, and cannot be read. */
struct sql_schema {
	const char *const *migrations;
	int version;
};

/* flags are those of sqlite3_open_v2. The caller closes db, also after a failure. */
int sql_open(struct sql *db, const char *file, int flags, struct error *err);
/* Open file, which may be ":memory:", and overwrite it with the content of source. If source is
 * closed, nothing is copied. */
int sql_open_copy(struct sql *db, const char *file, const struct sql *source, struct error *err);
/* Both are harmless on a closed connection. sql_abandon does not checkpoint the write-ahead log
 * into the file, which may be damaged or belong to another process by now. */
void sql_close(struct sql *db);
void sql_abandon(struct sql *db);

/* Both fill *err and return -1. sql_fail describes the connection's last failure. */
int sql_fail(const struct sql *db, struct error *err);
int sql_fail_damaged(const char *path, const char *why, struct error *err);

/* Run any number of statements that have no parameters. */
int sql_exec(const struct sql *db, const char *script, struct error *err);
/* Begin a write transaction. sql_end commits it if rc >= 0, and returns rc. If rc is negative or
 * the commit fails, it rolls back and returns -1. */
int sql_begin(const struct sql *db, struct error *err);
int sql_end(const struct sql *db, int rc, struct error *err);
/* Within a transaction, run the migrations that follow version, which is 0 for an empty file. */
int sql_migrate(const struct sql *db, const struct sql_schema *schema, int version,
                struct error *err);
/* Fails with ERR_DATABASE_DAMAGED if the statement names a table or a column that db lacks. */
int sql_check_tables(const struct sql *db, const char *statement, struct error *err);

/* Prepare a statement, and bind copies of texts, which is NULL or WORDS(...), to its first
 * parameters. Returns NULL on failure; the next four functions accept that, and report it. */
sqlite3_stmt *sql_prepare(const struct sql *db, const char *statement, const char *const *texts);
/* Run a statement that returns no rows, and finalize it. */
int sql_run(const struct sql *db, sqlite3_stmt *statement, struct error *err);
/* Step to the next row. Returns false after the last row, and on failure. */
bool sql_next(sqlite3_stmt *rows);
/* Finalize a query. Fails if it could not be prepared, or if sql_next stopped at a failure. */
int sql_finish(const struct sql *db, sqlite3_stmt *rows, struct error *err);
/* For AUTO(), where a failure is as good as no rows. */
void sql_finalizep(sqlite3_stmt **rows);
/* The first column of a query's first row; -1 on failure, or if there is no row. */
int64_t sql_number(const struct sql *db, const char *query, const char *const *texts);

/* A column of the current row, valid until the next step. SQL's NULL gives NULL, or no bytes. */
const char *sql_text(sqlite3_stmt *row, int column);
struct bytes sql_blob(sqlite3_stmt *row, int column);

/* Flush the write-ahead log to the disk. A commit alone does not. */
int sql_sync(const struct sql *db, struct error *err);
/* Rewrite the file and empty its log, so that neither keeps a byte of a row that was deleted or
 * changed. Both are on the disk on return. */
int sql_compact(const struct sql *db, struct error *err);
/* Append a database in memory as the bytes of a file, likewise without traces of old rows. */
int sql_serialize(const struct sql *db, struct buf *image, struct error *err);
