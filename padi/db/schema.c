#include "padi/db/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "padi/db/dbfile.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { BUSY_MS = 2000, INSPECTIONS = 3, TRIES_BESIDE_A_WRITER = 20 };
/* The two bytes of SQLite's file header that say how it is journalled. */
enum { WATCH_DB_AT = 18, WATCH_DB_ROLLBACK = 1 };

static const char *const STEPS[] = {
	"CREATE TABLE terminals ("
	" id TEXT PRIMARY KEY NOT NULL, name TEXT, intent TEXT, parent_id TEXT,"
	" launch INTEGER NOT NULL, argv BLOB, env BLOB, start_directory TEXT,"
	" created_at INTEGER NOT NULL,"
	" state INTEGER NOT NULL, pid INTEGER, start_ticks INTEGER, boot_id TEXT,"
	" ended_at INTEGER, ending_kind INTEGER, ending_value INTEGER, acknowledged INTEGER,"
	" saved_directory TEXT, saved_cols INTEGER, saved_rows INTEGER, saved_offset INTEGER,"
	" saved_activity_at INTEGER"
	") WITHOUT ROWID",

	"ALTER TABLE terminals ADD pinned INTEGER;"
	"ALTER TABLE terminals ADD interface BLOB;"
	"ALTER TABLE terminals ADD inherited BLOB;"
	"ALTER TABLE terminals ADD branch TEXT;"
	"ALTER TABLE terminals ADD command TEXT;"
	"ALTER TABLE terminals ADD launched_at INTEGER;"
	"ALTER TABLE terminals ADD agent_kind TEXT;"
	"ALTER TABLE terminals ADD agent_session TEXT;"
	"ALTER TABLE terminals ADD agent_directory TEXT;"
	"ALTER TABLE terminals ADD agent_argv BLOB;"
	"ALTER TABLE terminals ADD agent_env BLOB;"
	"ALTER TABLE terminals ADD agent_pid INTEGER;"
	"ALTER TABLE terminals ADD agent_start_ticks INTEGER;"
	"ALTER TABLE terminals ADD last_agent_command TEXT;"
	"ALTER TABLE terminals ADD notice TEXT;"
	"UPDATE terminals SET launched_at = created_at",

	/* The column env holds names only. Their values move to files as the rows are saved. */
	"ALTER TABLE terminals ADD agent_launcher BLOB",
};

const struct schema padi_schema = { STEPS, COUNT(STEPS) };

void schema_close(sqlite3 **db)
{
	sqlite3_close(*db);
}

static int damaged(const char *path, const char *why, struct error *err)
{
	return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is damaged (%s)", path, why);
}

int schema_fail(sqlite3 *db, const char *path, struct error *err)
{
	int code = sqlite3_errcode(db), cause = sqlite3_system_errno(db);

	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
		return damaged(path, sqlite3_errmsg(db), err);
	if (code == SQLITE_FULL)
		cause = ENOSPC;
	else if (code != SQLITE_IOERR && code != SQLITE_CANTOPEN)
		cause = 0;
	return FAIL(err, ERR_DATABASE, "cannot use the database %s: %s", path,
	            cause ? strerror(cause) : sqlite3_errmsg(db));
}

int schema_number(sqlite3 *db, const char *sql)
{
	sqlite3_stmt *query = NULL;
	int answer = -1;

	if (sqlite3_prepare_v2(db, sql, -1, &query, NULL) == SQLITE_OK &&
	    sqlite3_step(query) == SQLITE_ROW)
		answer = sqlite3_column_int(query, 0);
	sqlite3_finalize(query);
	return answer;
}

static int open_database(const char *path, int flags, sqlite3 **db, struct error *err)
{
	if (sqlite3_open_v2(path, db, flags, NULL) != SQLITE_OK)
		return schema_fail(*db, path, err);
	sqlite3_busy_timeout(*db, BUSY_MS);
	return 0;
}

void schema_abandon(sqlite3 **db)
{
	if (*db)
		sqlite3_db_config(*db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(*db);
	*db = NULL;
}

static int fail_to_read(const char *path, int cause, struct error *err)
{
	return FAIL(err, ERR_DATABASE, "cannot read the database %s: %s", path, strerror(cause));
}

/* SQLite's usual readers make files beside a database, which a full or read-only disk prevents.
 * This one takes no lock, and keeps its index of the log in memory. */
static int open_without_writing(const char *path, sqlite3 **db, struct error *err)
{
	AUTO(freep) char *real = realpath(path, NULL); /* the log is beside a link's target */
	if (!real)
		return fail_to_read(path, errno, err);
	AUTO(freep) char *log = xasprintf("%s-wal", real);
	AUTO(buf_free) struct buf uri = { 0 };
	bool has_log = access(log, F_OK) == 0;

	if (!has_log && errno != ENOENT)
		return fail_to_read(path, errno, err);
	buf_puts(&uri, "file:");
	for (const char *c = real; *c; c++)
		buf_printf(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	buf_puts(&uri, has_log ? "?vfs=unix-none" : "?immutable=1");
	if (sqlite3_open_v2(buf_str(&uri), db, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, NULL) ||
	    sqlite3_exec(*db, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL))
		return schema_fail(*db, path, err);
	return 0;
}

static int inspect_once(const char *path, const struct schema *schema, sqlite3 **db,
                        struct error *err)
{
	static const char MAGIC[] = "SQLite format 3";
	char start[sizeof MAGIC] = "";

	/* SQLite would paper over a ruined file with the pages in its write-ahead log. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof start);
	closep(&fd);
	if (len == 0 || (len < 0 && errno == ENOENT))
		return 0;
	if (len < 0)
		return fail_to_read(path, errno, err);
	if (memcmp(start, MAGIC, sizeof MAGIC) != 0)
		return damaged(path, "it is not a database", err);

	if (open_without_writing(path, db, err) < 0)
		return -1;
	int version = schema_number(*db, "PRAGMA user_version");
	if (version > schema->version)
		return FAIL(err, ERR_DATABASE_NEWER,
		            "the database %s is from a newer kolu (schema %d; this build knows %d)",
		            path, version, schema->version);
	int faults = version < 0 ? -1
	                         : schema_number(*db, "SELECT count(*) FROM pragma_quick_check "
	                                              "WHERE quick_check != 'ok'");
	if (faults < 0)
		return schema_fail(*db, path, err);
	if (faults)
		return damaged(path, "it fails its integrity check", err);
	int tables = version ? 0 : schema_number(*db, "SELECT count(*) FROM sqlite_master");
	if (tables < 0)
		return schema_fail(*db, path, err);
	return tables ? damaged(path, "it is not kolu's", err) : version;
}

/* Returns 0 if every byte can be read or there is no such file, else a negative errno. */
static int read_through(const char *path, const char *suffix)
{
	AUTO(freep) char *name = xasprintf("%s%s", path, suffix);
	AUTO(closep) int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char block[16 * KIB];
	ssize_t len = -1;

	while (fd >= 0 && (len = read(fd, block, sizeof block)) > 0)
		continue;
	return len < 0 && errno != ENOENT ? -errno : 0;
}

/* Returns the file's version, 0 if there is no database yet. Leaves *db open read-only, for
 * schema_abandon. SQLite reports a failed read as damage, and so may a reader that takes no lock
 * when another process writes; so damage counts only if it is still there at the third try. */
static int inspect(const char *path, const struct schema *schema, sqlite3 **db, struct error *err)
{
	for (int tries = 1;; tries++) {
		int version = inspect_once(path, schema, db, err), rc;

		if (version >= 0 || err->kind != ERR_DATABASE_DAMAGED)
			return version;
		schema_abandon(db);
		if ((rc = read_through(path, "")) < 0 || (rc = read_through(path, "-wal")) < 0)
			return fail_to_read(path, -rc, err);
		if (tries == INSPECTIONS)
			return -1;
	}
}

static int copy_to(sqlite3 *from, const char *path, sqlite3 **to, struct error *err)
{
	if (open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, to, err) < 0)
		return -1;
	if (!from)
		return 0;
	sqlite3_backup *backup = sqlite3_backup_init(*to, "main", from, "main");
	int rc = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
	sqlite3_backup_finish(backup);
	return rc == SQLITE_DONE ? 0 : schema_fail(*to, path, err);
}

int schema_snapshot(const char *path, sqlite3 **copy, struct error *err)
{
	AUTO(schema_abandon) sqlite3 *live = NULL;

	if (open_database(path, SQLITE_OPEN_READONLY, &live, err) < 0)
		return -1;
	return copy_to(live, ":memory:", copy, &(struct error){ 0 }) < 0
	               ? schema_fail(*copy, path, err)
	               : 0;
}

/* secure_delete would not do: it leaves stale copies of the rows that move between pages. The
 * temporary database must stay out of /tmp. */
static int vacuum(sqlite3 *db)
{
	return sqlite3_exec(db, "PRAGMA temp_store = MEMORY; VACUUM", NULL, NULL, NULL);
}

int schema_serialize(sqlite3 *copy, struct buf *image, struct error *err)
{
	sqlite3_int64 size = 0;

	if (vacuum(copy))
		return schema_fail(copy, "in memory", err);
	uint8_t *bytes = sqlite3_serialize(copy, "main", &size, 0);
	if (!bytes || size < WATCH_DB_AT + 2)
		abort();
	/* So that reading the file makes no others beside it. */
	memset(bytes + WATCH_DB_AT, WATCH_DB_ROLLBACK, 2);
	buf_add(image, bytes, (size_t)size);
	sqlite3_free(bytes);
	return 0;
}

int schema_sync(sqlite3 *db, struct error *err)
{
	AUTO(freep) char *log = xasprintf("%s-wal", sqlite3_db_filename(db, "main"));
	int rc = file_sync(log);

	return rc < 0 ? FAIL(err, ERR_DATABASE, "cannot write %s: %s", log, strerror(-rc)) : 0;
}

int schema_compact(sqlite3 *db, const char *path, struct error *err)
{
	if (vacuum(db) ||
	    sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL))
		return schema_fail(db, path, err);
	return schema_sync(db, err);
}

static int migrate(sqlite3 *db, const char *path, const struct schema *schema, int version,
                   struct error *err)
{
	AUTO(buf_free) struct buf sql = { 0 };

	if (version == schema->version)
		return 0;
	buf_puts(&sql, "BEGIN IMMEDIATE;");
	for (; version < schema->version; version++)
		buf_printf(&sql, "%s;", schema->steps[version]);
	buf_printf(&sql, "PRAGMA user_version = %d; COMMIT", version);
	/* On failure the caller closes the connection, which rolls back. */
	return sqlite3_exec(db, buf_str(&sql), NULL, NULL, NULL) ? schema_fail(db, path, err) : 0;
}

static int read_once(const char *path, const struct schema *schema, sqlite3 **copy,
                     struct error *err)
{
	AUTO(schema_abandon) sqlite3 *found = NULL;
	int version = path ? inspect(path, schema, &found, err) : 0;

	if (version < 0)
		return -1;
	if (copy_to(found, ":memory:", copy, err) < 0)
		return path ? fail_to_read(path, EIO, err) : -1;
	return migrate(*copy, path ? path : "in memory", schema, version, err) < 0 ? -1 : version;
}

/* The file may be a running padi's. A reader that takes no lock fails in all sorts of ways when the
 * log is emptied or the file compacted under it, so a failure counts only if nothing has moved. */
int schema_read(const char *path, const struct schema *schema, sqlite3 **copy, struct error *err)
{
	for (int tries = 1;; tries++) {
		struct dbfile_stamp before = { 0 }, after = { 0 };

		dbfile_stamp(path, &before);
		int version = read_once(path, schema, copy, err);
		dbfile_stamp(path, &after);
		if (version >= 0 || tries == TRIES_BESIDE_A_WRITER ||
		    !memcmp(&before, &after, sizeof before))
			return version;
		schema_close(copy);
		*copy = NULL;
	}
}

int schema_try(const char *path, const struct schema *schema, struct error *err)
{
	AUTO(schema_close) sqlite3 *copy = NULL;

	return schema_read(path, schema, &copy, err) < 0 ? -1 : 0;
}

static int inspect_and_back_up(const char *path, const struct schema *schema, struct error *err)
{
	AUTO(schema_abandon) sqlite3 *found = NULL;
	AUTO(schema_close) sqlite3 *backup = NULL;
	int version = inspect(path, schema, &found, err);

	if (version <= 0 || version == schema->version)
		return version;
	AUTO(freep) char *backup_path = xasprintf("%s.v%d", path, version);
	return copy_to(found, backup_path, &backup, err) < 0 ? -1 : version;
}

int schema_open(const char *path, const struct schema *schema, sqlite3 **out, struct error *err)
{
	AUTO(schema_abandon) sqlite3 *db = NULL;
	int version = inspect_and_back_up(path, schema, err);

	if (version < 0 ||
	    open_database(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &db, err) < 0)
		return -1;
	if (sqlite3_db_readonly(db, "main")) /* as SQLite falls back to */
		return FAIL(err, ERR_DATABASE, "cannot write to the database %s: %s", path,
		            access(path, W_OK) < 0 ? strerror(errno) : "it opens only for reading");
	if (sqlite3_exec(db,
	                 "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
	                 "PRAGMA cache_size = -256; PRAGMA wal_autocheckpoint = 200",
	                 NULL, NULL, NULL))
		return schema_fail(db, path, err);
	if (migrate(db, path, schema, version, err) < 0)
		return -1;
	*out = db;
	db = NULL;
	return 0;
}
