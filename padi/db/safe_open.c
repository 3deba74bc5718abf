#include "padi/db/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "padi/db/db_files.h"
#include "proto/lib/fd.h"

enum { TRIES_IF_DAMAGED = 3, TRIES_MAX = 60 };

static int fail_to_read(const char *path, int cause, struct error *err)
{
	return FAIL(err, ERR_DATABASE, "cannot read the database %s: %s", path, strerror(cause));
}

/* An ordinary reader creates files beside the database, which a full or read-only disk prevents.
 * This connection takes no lock, and keeps its index of the log in memory. */
static int open_without_writing(struct sql *db, struct error *err)
{
	AUTO(freep) char *real = realpath(db->path, NULL); /* the log is beside a link's target */
	if (!real)
		return fail_to_read(db->path, errno, err);
	AUTO(freep) char *log = xasprintf("%s-wal", real);
	AUTO(buf_free) struct buf uri = { 0 };
	bool has_log = access(log, F_OK) == 0;

	if (!has_log && errno != ENOENT)
		return fail_to_read(db->path, errno, err);
	buf_puts(&uri, "file:");
	for (const char *c = real; *c; c++)
		buf_printf(&uri, strchr("%?#", *c) ? "%%%02x" : "%c", *c);
	buf_puts(&uri, has_log ? "?vfs=unix-none" : "?immutable=1");
	if (sql_open(db, buf_str(&uri), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, err) < 0)
		return -1;
	return sql_exec(db, "PRAGMA locking_mode = EXCLUSIVE", err);
}

/* Fails with ERR_DATABASE_DAMAGED unless the query counts no rows. */
static int expect_none(const struct sql *db, const char *query, const char *why, struct error *err)
{
	int64_t count = sql_number(db, query, NULL);

	return count < 0 ? sql_fail(db, err) : count ? sql_fail_damaged(db->path, why, err) : 0;
}

/* Returns the file's version, or 0 if it has no database yet. Opens db unless the file is empty. */
static int open_and_check(struct sql *db, const struct sql_schema *schema, struct error *err)
{
	static const char MAGIC[] = "SQLite format 3";
	char start[sizeof MAGIC] = "";

	/* SQLite would not notice a ruined first page if the log has a newer copy of it. */
	int fd = open(db->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t len = fd < 0 ? -1 : read(fd, start, sizeof start);
	closep(&fd);
	if (len == 0 || (len < 0 && errno == ENOENT))
		return 0;
	if (len < 0)
		return fail_to_read(db->path, errno, err);
	if (memcmp(start, MAGIC, sizeof MAGIC) != 0)
		return sql_fail_damaged(db->path, "it is not a database", err);

	if (open_without_writing(db, err) < 0)
		return -1;
	int version = (int)sql_number(db, "PRAGMA user_version", NULL);
	if (version < 0)
		return sql_fail(db, err);
	if (version > schema->version)
		return FAIL(err, ERR_DATABASE_NEWER,
		            "the database %s is from a newer kolu (schema %d; this build knows %d)",
		            db->path, version, schema->version);
	if (version && !schema->migrations[version])
		return FAIL(err, ERR_DATABASE_TOO_OLD,
		            "the database %s is from a kolu older than any release (schema %d)",
		            db->path, version);
	if (expect_none(db, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'",
	                "it fails its integrity check", err) < 0)
		return -1;
	return version ? version
	               : expect_none(db, "SELECT count(*) FROM sqlite_master", "it is not kolu's",
	                             err);
}

static int migrate(const struct sql *db, const struct sql_schema *schema, int version,
                   struct error *err)
{
	if (version == schema->version)
		return 0;
	return sql_begin(db, err) < 0 ? -1
	                              : sql_end(db, sql_migrate(db, schema, version, err), err);
}

/* Check the file, and return its version. If to_memory, open db as a migrated copy of the file.
 * Otherwise db stays closed, and a file of an older version is copied to PATH.vN. */
static int read_once(struct sql *db, const struct sql_schema *schema, bool to_memory,
                     struct error *err)
{
	AUTO(sql_abandon) struct sql file = { .path = db->path };
	int version = open_and_check(&file, schema, err);

	if (version >= 0 && to_memory) {
		if (sql_open_copy(db, ":memory:", &file, err) < 0)
			return fail_to_read(db->path, EIO, err);
		return migrate(db, schema, version, err) < 0 ? -1 : version;
	}
	if (version <= 0 || version == schema->version)
		return version;
	AUTO(freep) char *old_path = xasprintf("%s.v%d", db->path, version);
	AUTO(sql_close) struct sql old = { .path = old_path };

	return sql_open_copy(&old, old_path, &file, err) < 0 ? -1 : version;
}

/* Returns 0 if every byte can be read or there is no such file, else a negative errno. */
static int read_every_byte(const char *path, const char *suffix)
{
	AUTO(freep) char *name = xasprintf("%s%s", path, suffix);
	AUTO(closep) int fd = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char block[16 * KIB];
	ssize_t len = -1;

	while (fd >= 0 && (len = read(fd, block, sizeof block)) > 0)
		continue;
	return len < 0 && errno != ENOENT ? -errno : 0;
}

/* Two kinds of failure may be false. If a running padi writes to the file meanwhile, a reader with
 * no lock can fail in any way. And SQLite reports an I/O error as damage, so damage is believed
 * only if it is seen several times in a file that can be read. */
static int read_with_retries(struct sql *db, const struct sql_schema *schema, bool to_memory,
                             struct error *err)
{
	for (int tries = 1, times_damaged = 0;; tries++) {
		struct db_files_stamp before = { 0 }, after = { 0 };

		db_files_stamp(db->path, &before);
		int version = read_once(db, schema, to_memory, err), rc;
		if (version >= 0)
			return version;
		sql_close(db);
		db_files_stamp(db->path, &after);
		if (memcmp(&before, &after, sizeof before) != 0 && tries < TRIES_MAX)
			continue;
		if (err->kind != ERR_DATABASE_DAMAGED)
			return -1;
		if ((rc = read_every_byte(db->path, "")) < 0 ||
		    (rc = read_every_byte(db->path, "-wal")) < 0)
			return fail_to_read(db->path, -rc, err);
		if (++times_damaged == TRIES_IF_DAMAGED)
			return -1;
	}
}

int safe_open_copy(struct sql *copy, const struct sql_schema *schema, struct error *err)
{
	return read_with_retries(copy, schema, true, err);
}

int safe_open_check(const char *path, const struct sql_schema *schema, struct error *err)
{
	AUTO(sql_close) struct sql copy = { .path = path };

	return safe_open_copy(&copy, schema, err) < 0 ? -1 : 0;
}

static int open_for_writing(struct sql *db, struct error *err)
{
	if (sql_open(db, db->path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, err) < 0)
		return -1;
	if (sqlite3_db_readonly(db->handle, "main")) /* SQLite falls back to that silently */
		return FAIL(err, ERR_DATABASE, "cannot write to the database %s: %s", db->path,
		            access(db->path, W_OK) < 0 ? strerror(errno)
		                                       : "it opens only for reading");
	return sql_exec(db,
	                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
	                "PRAGMA cache_size = -256; PRAGMA wal_autocheckpoint = 200",
	                err);
}

int safe_open(struct sql *db, const struct sql_schema *schema, struct error *err)
{
	int version = read_with_retries(db, schema, false, err);

	if (version >= 0 && open_for_writing(db, err) == 0 &&
	    migrate(db, schema, version, err) == 0)
		return 0;
	sql_abandon(db);
	return -1;
}
