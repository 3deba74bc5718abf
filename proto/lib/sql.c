#include "proto/lib/sql.h"

#include <errno.h>

#include "proto/lib/file.h"

enum { BUSY_MS = 2000 };
/* The two bytes of SQLite's file header that give the journal mode. */
enum { JOURNAL_MODE_AT = 18, JOURNAL_MODE_ROLLBACK = 1 };

/* secure_delete would not be enough: it leaves stale copies of rows that move between pages. The
 * temporary database must stay out of /tmp. */
static const char VACUUM[] = "PRAGMA temp_store = MEMORY; VACUUM";

int sql_open(struct sql *db, const char *file, int flags, struct error *err)
{
	if (sqlite3_open_v2(file, &db->handle, flags, NULL) != SQLITE_OK)
		return sql_fail(db, err);
	sqlite3_busy_timeout(db->handle, BUSY_MS);
	return 0;
}

int sql_open_copy(struct sql *db, const char *file, const struct sql *source, struct error *err)
{
	if (sql_open(db, file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err) < 0)
		return -1;
	if (!source->handle)
		return 0;
	sqlite3_backup *backup = sqlite3_backup_init(db->handle, "main", source->handle, "main");
	int rc = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;

	sqlite3_backup_finish(backup);
	return rc == SQLITE_DONE ? 0 : sql_fail(db, err);
}

void sql_close(struct sql *db)
{
	sqlite3_close(db->handle);
	db->handle = NULL;
}

void sql_abandon(struct sql *db)
{
	if (db->handle)
		sqlite3_db_config(db->handle, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sql_close(db);
}

int sql_fail_damaged(const char *path, const char *why, struct error *err)
{
	return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is damaged (%s)", path, why);
}

int sql_fail(const struct sql *db, struct error *err)
{
	int code = sqlite3_errcode(db->handle), cause = sqlite3_system_errno(db->handle);
	const char *why = sqlite3_errmsg(db->handle);

	if (db->remedy)
		return FAIL(err, ERR_DATABASE, "cannot use %s: %s. %s", db->path, why, db->remedy);
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return sql_fail_damaged(db->path, why, err);
	if (code == SQLITE_FULL)
		why = strerror(ENOSPC);
	else if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
		why = strerror(cause);
	return FAIL(err, ERR_DATABASE, "cannot use the database %s: %s", db->path, why);
}

int sql_exec(const struct sql *db, const char *script, struct error *err)
{
	return sqlite3_exec(db->handle, script, NULL, NULL, NULL) ? sql_fail(db, err) : 0;
}

int sql_begin(const struct sql *db, struct error *err)
{
	return sql_exec(db, "BEGIN IMMEDIATE", err);
}

int sql_end(const struct sql *db, int rc, struct error *err)
{
	if (rc >= 0 && sql_exec(db, "COMMIT", err) == 0)
		return rc;
	sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
	return -1;
}

int sql_migrate(const struct sql *db, const struct sql_schema *schema, int version,
                struct error *err)
{
	AUTO(buf_free) struct buf script = { 0 };

	while (++version <= schema->version)
		if (schema->migrations[version])
			buf_printf(&script, "%s; PRAGMA user_version = %d;",
			           schema->migrations[version], version);
	return sql_exec(db, buf_str(&script), err);
}

int sql_check_tables(const struct sql *db, const char *statement, struct error *err)
{
	sqlite3_stmt *prepared = sql_prepare(db, statement, NULL);

	if (!prepared && sqlite3_errcode(db->handle) == SQLITE_ERROR)
		return sql_fail_damaged(db->path, sqlite3_errmsg(db->handle), err);
	return sql_finish(db, prepared, err);
}

sqlite3_stmt *sql_prepare(const struct sql *db, const char *statement, const char *const *texts)
{
	sqlite3_stmt *prepared = NULL;
	int rc = sqlite3_prepare_v2(db->handle, statement, -1, &prepared, NULL);

	for (int i = 0; rc == SQLITE_OK && texts && texts[i]; i++)
		rc = sqlite3_bind_text(prepared, i + 1, texts[i], -1, SQLITE_TRANSIENT);
	if (rc != SQLITE_OK)
		sql_finalizep(&prepared);
	return prepared;
}

int sql_run(const struct sql *db, sqlite3_stmt *statement, struct error *err)
{
	int rc = statement && sqlite3_step(statement) == SQLITE_DONE ? 0 : sql_fail(db, err);

	sqlite3_finalize(statement);
	return rc;
}

bool sql_next(sqlite3_stmt *rows)
{
	return rows && sqlite3_step(rows) == SQLITE_ROW;
}

int sql_finish(const struct sql *db, sqlite3_stmt *rows, struct error *err)
{
	return rows && sqlite3_finalize(rows) == SQLITE_OK ? 0 : sql_fail(db, err);
}

void sql_finalizep(sqlite3_stmt **rows)
{
	sqlite3_finalize(*rows);
	*rows = NULL;
}

int64_t sql_number(const struct sql *db, const char *query, const char *const *texts)
{
	AUTO(sql_finalizep) sqlite3_stmt *rows = sql_prepare(db, query, texts);

	return sql_next(rows) ? sqlite3_column_int64(rows, 0) : -1;
}

const char *sql_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

struct bytes sql_blob(sqlite3_stmt *row, int column)
{
	const uint8_t *blob = sqlite3_column_blob(row, column);

	return blob ? (struct bytes){ blob, (size_t)sqlite3_column_bytes(row, column) }
	            : bytes_of("");
}

int sql_sync(const struct sql *db, struct error *err)
{
	AUTO(freep) char *log = xasprintf("%s-wal", sqlite3_db_filename(db->handle, "main"));
	int rc = file_sync(log);

	return rc < 0 ? FAIL(err, ERR_DATABASE, "cannot write %s: %s", log, strerror(-rc)) : 0;
}

int sql_compact(const struct sql *db, struct error *err)
{
	if (sql_exec(db, VACUUM, err) < 0)
		return -1;
	if (sqlite3_wal_checkpoint_v2(db->handle, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL))
		return sql_fail(db, err);
	return sql_sync(db, err);
}

int sql_serialize(const struct sql *db, struct buf *image, struct error *err)
{
	sqlite3_int64 size = 0;

	if (sql_exec(&(struct sql){ .handle = db->handle, .path = "in memory" }, VACUUM, err) < 0)
		return -1;
	uint8_t *bytes = sqlite3_serialize(db->handle, "main", &size, 0);
	if (!bytes || size < JOURNAL_MODE_AT + 2)
		abort();
	/* In WAL mode, merely reading the file would create others beside it. */
	memset(bytes + JOURNAL_MODE_AT, JOURNAL_MODE_ROLLBACK, 2);
	buf_add(image, bytes, (size_t)size);
	sqlite3_free(bytes);
	return 0;
}
