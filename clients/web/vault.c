#include "clients/web/vault.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>

#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { BUSY_MS = 2000 };

/* MIGRATIONS[N] leads from version N to N + 1. */
static const char *const MIGRATIONS[] = {
	"CREATE TABLE IF NOT EXISTS settings (name TEXT PRIMARY KEY, text TEXT NOT NULL);"
	"CREATE TABLE IF NOT EXISTS logins (id TEXT PRIMARY KEY, hash TEXT UNIQUE NOT NULL,"
	" created_at INTEGER NOT NULL, address TEXT, browser TEXT, with_code INTEGER NOT NULL);"
	"PRAGMA user_version = 1",
	/* The logins of version 1 were cookies, which other ports may have been sent. The new
	 * column also keeps a server of that version, if one still runs, from adding any. */
	"ALTER TABLE logins ADD COLUMN origin TEXT NOT NULL DEFAULT '';"
	"DELETE FROM logins;"
	"PRAGMA user_version = 2",
};

#define ALIVE "created_at > (unixepoch() - 30 * 86400) * 1000"
#define TEXTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

static sqlite3 *db;
static char *folder;

static int fail(struct error *err)
{
	return FAIL(err, ERR_DATABASE,
	            "cannot use %s/web.db: %s. Removing it harms no terminal, but logs everyone "
	            "out, changes the token and unpairs the authenticator",
	            folder, sqlite3_errmsg(db));
}

static void finish(sqlite3_stmt **query)
{
	sqlite3_finalize(*query);
}

/* Returns what the first step did. */
static int start(sqlite3_stmt **query, const char *sql, const char *const *texts)
{
	int rc = sqlite3_prepare_v2(db, sql, -1, query, NULL);

	for (int i = 0; rc == SQLITE_OK && texts && texts[i]; i++)
		rc = sqlite3_bind_text(*query, i + 1, texts[i], -1, SQLITE_TRANSIENT);
	return rc == SQLITE_OK ? sqlite3_step(*query) : rc;
}

static int change(const char *sql, const char *const *texts, struct error *err)
{
	AUTO(finish) sqlite3_stmt *query = NULL;

	return start(&query, sql, texts) == SQLITE_DONE ? 0 : fail(err);
}

static const char *text_at(sqlite3_stmt *query, int column)
{
	return (const char *)sqlite3_column_text(query, column);
}

static char *ask(const char *sql, const char *const *texts)
{
	AUTO(finish) sqlite3_stmt *query = NULL;

	return start(&query, sql, texts) == SQLITE_ROW ? xstrdup(text_at(query, 0)) : NULL;
}

/* Negative if it cannot be read. */
static int64_t ask_number(const char *sql)
{
	AUTO(freep) char *text = ask(sql, NULL);

	return text ? strtoll(text, NULL, 10) : -1;
}

/* Within a transaction, as another process may be about to do the same. Returns how many logins
 * that ended, or -1. */
static int migrate(struct error *err)
{
	int64_t version = ask_number("PRAGMA user_version");
	int64_t ended = version == 1 ? ask_number("SELECT count(*) FROM logins WHERE " ALIVE) : 0;

	if (version < 0 || ended < 0)
		return fail(err);
	if ((size_t)version > COUNT(MIGRATIONS))
		return FAIL(err, ERR_DATABASE_NEWER, "%s/web.db is from a newer kolu", folder);
	for (size_t i = (size_t)version; i < COUNT(MIGRATIONS); i++)
		if (sqlite3_exec(db, MIGRATIONS[i], NULL, NULL, NULL) != SQLITE_OK)
			return fail(err);
	char token[SECRET_SIZE];

	secret_new(token);
	return change("INSERT OR IGNORE INTO settings VALUES ('token', ?)", TEXTS(token), err) < 0
	               ? -1
	               : (int)ended;
}

int vault_open(const char *machine_folder, struct error *err)
{
	folder = xasprintf("%s/web", machine_folder);
	AUTO(freep) char *path = xasprintf("%s/web.db", folder);
	errno = -file_make_directory(folder);
	int made = errno ? -1 : open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	if (made < 0)
		return FAIL_SYSTEM(err, "cannot open %s", path);
	closep(&made);
	if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
		return fail(err);
	sqlite3_busy_timeout(db, BUSY_MS);
	return vault_begin(err) < 0 ? -1 : vault_end(migrate(err), err);
}

void vault_close(void)
{
	sqlite3_close(db);
	db = NULL;
}

const char *vault_folder(void)
{
	return folder;
}

char *vault_get(const char *name)
{
	return ask("SELECT text FROM settings WHERE name = ?", TEXTS(name));
}

int vault_set(const char *name, const char *text, struct error *err)
{
	return change("REPLACE INTO settings VALUES (?, ?)", TEXTS(name, text), err);
}

int64_t vault_number(const char *name)
{
	AUTO(freep) char *text = vault_get(name);

	return text ? strtoll(text, NULL, 10) : 0;
}

int vault_set_number(const char *name, int64_t number, struct error *err)
{
	AUTO(freep) char *text = xasprintf("%" PRId64, number);

	return vault_set(name, text, err);
}

int vault_begin(struct error *err)
{
	return change("BEGIN IMMEDIATE", NULL, err);
}

int vault_end(int rc, struct error *err)
{
	if (rc >= 0 && change("COMMIT", NULL, err) == 0)
		return rc;
	change("ROLLBACK", NULL, &(struct error){ 0 });
	return -1;
}

bool vault_is_token(const char *given)
{
	AUTO(freep) char *token = vault_get("token");

	return secret_equals(given, token);
}

int vault_log_in(const struct login *login, char secret[static SECRET_SIZE], struct error *err)
{
	AUTO(freep) char *now = xasprintf("%" PRId64, clock_epoch_ms());
	char hash[SECRET_SIZE];

	secret_new(secret);
	secret_hash(secret, hash);
	if (vault_begin(err) < 0)
		return -1;
	int rc = change("DELETE FROM logins WHERE id NOT IN (SELECT id FROM logins WHERE " ALIVE
	                " ORDER BY created_at DESC LIMIT 99)",
	                NULL, err);
	if (rc == 0)
		rc = change("INSERT INTO logins VALUES (substr(?1, 1, 8), ?1, ?2, ?3, substr(?4, "
		            "1, 200), ?5, ?6)",
		            TEXTS(hash, now, login->address, login->browser,
		                  login->with_code ? "1" : "0", login->origin),
		            err);
	return vault_end(rc, err);
}

bool vault_find_key(const char *id, const struct strv *origins, bool with_code,
                    char key[static SECRET_SIZE])
{
	AUTO(finish) sqlite3_stmt *query = NULL;

	if (start(&query,
	          "SELECT hash, origin FROM logins WHERE id = ? AND with_code >= ? AND " ALIVE,
	          TEXTS(id, with_code ? "1" : "0")) != SQLITE_ROW ||
	    !strv_has(origins, text_at(query, 1)))
		return false;
	snprintf(key, SECRET_SIZE, "%s", text_at(query, 0));
	return true;
}

bool vault_has(const char *id)
{
	AUTO(finish) sqlite3_stmt *query = NULL;

	return start(&query, "SELECT 1 FROM logins WHERE id = ? AND " ALIVE, TEXTS(id)) !=
	       SQLITE_DONE;
}

int vault_revoke(const char *id, struct error *err)
{
	char token[SECRET_SIZE];

	secret_new(token);
	if (vault_begin(err) < 0)
		return -1;
	int rc = id ? 0 : vault_set("token", token, err);
	if (rc == 0)
		rc = change("DELETE FROM logins WHERE id = coalesce(?, id)", TEXTS(id), err);
	return vault_end(rc < 0 ? rc : sqlite3_changes(db), err);
}

void vault_describe_logins(struct pack *out)
{
	AUTO(finish) sqlite3_stmt *query = NULL;
	int rc = start(&query,
	               "SELECT id, created_at, address, browser, with_code FROM logins WHERE " ALIVE
	               " ORDER BY created_at",
	               NULL);

	for (; rc == SQLITE_ROW; rc = sqlite3_step(query)) {
		pack_map(out, NULL);
		pack_str(out, "id", text_at(query, 0));
		pack_int(out, "createdAt", sqlite3_column_int64(query, 1));
		pack_str(out, "address", text_at(query, 2));
		pack_str(out, "browser", text_at(query, 3));
		pack_bool(out, "withCode", sqlite3_column_int(query, 4));
		pack_end(out);
	}
}
