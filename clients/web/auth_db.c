#include "clients/web/auth_db.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"
#include "proto/lib/sql.h"

static const char *const MIGRATIONS[] = {
	[1] = "CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, text TEXT NOT NULL);"
	      "CREATE TABLE IF NOT EXISTS logins (id TEXT PRIMARY KEY, hash TEXT UNIQUE NOT NULL,"
	      " created_at INTEGER NOT NULL, address TEXT, browser TEXT,"
	      " with_code INTEGER NOT NULL)",
	/* The logins of version 1 were cookies, which browsers also send to other ports, so they
	 * end. The new column also makes a version 1 server that still runs fail to add any. */
	[2] = "ALTER TABLE logins ADD COLUMN origin TEXT NOT NULL DEFAULT ''; DELETE FROM logins",
};
static const struct sql_schema SCHEMA = { MIGRATIONS, COUNT(MIGRATIONS) - 1 };

#define UNEXPIRED "created_at > (unixepoch() - 30 * 86400) * 1000"

static struct sql db = { .remedy = "Removing it harms no terminal, but logs everyone out, changes "
	                           "the token and unpairs the authenticator" };
static char *folder;

static int run(const char *statement, const char *const *texts, struct error *err)
{
	return sql_run(&db, sql_prepare(&db, statement, texts), err);
}

/* The version is read inside the transaction, because another process may be migrating too. Returns
 * the number of logins that the migration ended, or -1. */
static int migrate(struct error *err)
{
	int version = (int)sql_number(&db, "PRAGMA user_version", NULL);
	int64_t ended =
	        version == 1 ? sql_number(&db, "SELECT count(*) FROM logins WHERE " UNEXPIRED, NULL)
	                     : 0;
	char token[SECRET_SIZE];

	if (version < 0 || ended < 0)
		return sql_fail(&db, err);
	if (version > SCHEMA.version)
		return FAIL(err, ERR_DATABASE_NEWER, "%s is from a newer kolu", db.path);
	secret_new(token);
	if (sql_migrate(&db, &SCHEMA, version, err) < 0 ||
	    run("INSERT OR IGNORE INTO settings VALUES ('token', ?)", WORDS(token), err) < 0)
		return -1;
	return (int)ended;
}

int auth_db_open(const char *machine_folder, struct error *err)
{
	folder = xasprintf("%s/web", machine_folder);
	db.path = xasprintf("%s/web.db", folder);
	errno = -file_make_directory(folder);
	/* SQLite would create the file with a wider mode. */
	int fd = errno ? -1 : open(db.path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return FAIL_SYSTEM(err, "cannot open %s", db.path);
	closep(&fd);
	if (sql_open(&db, db.path, SQLITE_OPEN_READWRITE, err) < 0 || sql_begin(&db, err) < 0)
		return -1;
	return sql_end(&db, migrate(err), err);
}

void auth_db_close(void)
{
	sql_close(&db);
}

const char *auth_db_folder(void)
{
	return folder;
}

char *auth_db_get(const char *name)
{
	AUTO(sql_finalizep)
	sqlite3_stmt *row =
	        sql_prepare(&db, "SELECT text FROM settings WHERE name = ?", WORDS(name));

	return sql_next(row) ? xstrdup(sql_text(row, 0)) : NULL;
}

int auth_db_set(const char *name, const char *text, struct error *err)
{
	return run("REPLACE INTO settings VALUES (?, ?)", WORDS(name, text), err);
}

int64_t auth_db_get_number(const char *name)
{
	AUTO(freep) char *text = auth_db_get(name);

	return text ? strtoll(text, NULL, 10) : 0;
}

int auth_db_set_number(const char *name, int64_t number, struct error *err)
{
	AUTO(freep) char *text = xasprintf("%" PRId64, number);

	return auth_db_set(name, text, err);
}

int auth_db_begin(struct error *err)
{
	return sql_begin(&db, err);
}

int auth_db_end(int rc, struct error *err)
{
	return sql_end(&db, rc, err);
}

bool auth_db_is_token(const char *given)
{
	AUTO(freep) char *token = auth_db_get("token");

	return secret_equals(given, token);
}

int auth_db_log_in(const struct login *login, char secret[static SECRET_SIZE], struct error *err)
{
	AUTO(freep) char *now = xasprintf("%" PRId64, clock_epoch_ms());
	char hash[SECRET_SIZE];

	secret_new(secret);
	secret_hash(secret, hash);
	if (auth_db_begin(err) < 0)
		return -1;
	int rc = run("DELETE FROM logins WHERE id NOT IN (SELECT id FROM logins WHERE " UNEXPIRED
	             " ORDER BY created_at DESC LIMIT 99)",
	             NULL, err);
	if (rc == 0)
		rc = run("INSERT INTO logins VALUES (substr(?1, 1, 8), ?1, ?2, ?3,"
		         " substr(?4, 1, 200), ?5, ?6)",
		         WORDS(hash, now, login->address, login->browser,
		               login->with_code ? "1" : "0", login->origin),
		         err);
	return auth_db_end(rc, err);
}

bool auth_db_find_key(const char *id, const struct strv *origins, bool with_code,
                      char key[static SECRET_SIZE])
{
	AUTO(sql_finalizep)
	sqlite3_stmt *query = sql_prepare(
	        &db,
	        "SELECT hash, origin FROM logins WHERE id = ? AND with_code >= ? AND " UNEXPIRED,
	        WORDS(id, with_code ? "1" : "0"));

	if (!sql_next(query) || !strv_has(origins, sql_text(query, 1)))
		return false;
	snprintf(key, SECRET_SIZE, "%s", sql_text(query, 0));
	return true;
}

bool auth_db_has_login(const char *id)
{
	return sql_number(&db, "SELECT count(*) FROM logins WHERE id = ? AND " UNEXPIRED,
	                  WORDS(id)) != 0;
}

int auth_db_revoke(const char *id, struct error *err)
{
	char token[SECRET_SIZE];

	secret_new(token);
	if (auth_db_begin(err) < 0)
		return -1;
	int rc = id ? 0 : auth_db_set("token", token, err);
	if (rc == 0)
		rc = run("DELETE FROM logins WHERE id = coalesce(?, id)", WORDS(id), err);
	return auth_db_end(rc < 0 ? rc : sqlite3_changes(db.handle), err);
}

void auth_db_describe_logins(struct pack *out)
{
	AUTO(sql_finalizep)
	sqlite3_stmt *query = sql_prepare(
	        &db,
	        "SELECT id, created_at, address, browser, with_code FROM logins WHERE " UNEXPIRED
	        " ORDER BY created_at",
	        NULL);

	while (sql_next(query)) {
		pack_map(out, NULL);
		pack_str(out, "id", sql_text(query, 0));
		pack_int(out, "createdAt", sqlite3_column_int64(query, 1));
		pack_str(out, "address", sql_text(query, 2));
		pack_str(out, "browser", sql_text(query, 3));
		pack_bool(out, "withCode", sqlite3_column_int(query, 4));
		pack_end(out);
	}
}
