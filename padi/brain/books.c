#include "padi/brain/books.h"

#include <unistd.h>

#include "padi/authored/schema.h"
#include "padi/base/disk.h"
#include "proto/base/clock.h"
#include "proto/base/log.h"

enum { DAY_MS = 24 * 60 * 60 * 1000, LOG_EVENTS = 200 };

static const char *const STEPS[] = {
	"CREATE TABLE brains (id TEXT PRIMARY KEY NOT NULL, goal TEXT, last_number INTEGER,"
	" tokens INTEGER, hash INTEGER, gist INTEGER, doubts INTEGER) WITHOUT ROWID;"
	"CREATE TABLE spending (day INTEGER PRIMARY KEY, tokens INTEGER NOT NULL);"
	"CREATE TABLE audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, id TEXT NOT NULL,"
	" kind TEXT NOT NULL, text TEXT NOT NULL, number INTEGER, keys TEXT);"
	"CREATE TRIGGER no_change BEFORE UPDATE ON audit"
	" BEGIN SELECT RAISE(ABORT, 'append-only'); END;"
	"CREATE TRIGGER no_loss BEFORE DELETE ON audit"
	" BEGIN SELECT RAISE(ABORT, 'append-only'); END",
};
static const struct schema SCHEMA = { STEPS, COUNT(STEPS) };

static char *path;
static sqlite3 *db;
static struct {
	int64_t day, tokens;
} spending;

struct writing {
	char *sql;
	job_done *done;
	void *context;
};

struct reading_out {
	struct call *call;
	char *sql;
	struct pack out;
};

static void finish(sqlite3_stmt **query)
{
	sqlite3_finalize(*query);
}

static const char *text_at(sqlite3_stmt *query, int column)
{
	return (const char *)sqlite3_column_text(query, column);
}

static int ensure_open(struct error *err)
{
	return db ? 0 : schema_open(path, &SCHEMA, &db, err);
}

void books_open(const char *machine_folder, void (*found)(const char *id, struct standing standing))
{
	AUTO(finish) sqlite3_stmt *brains = NULL, *days = NULL;
	struct error err;

	path = xasprintf("%s/brain.db", machine_folder);
	if (access(path, F_OK) < 0)
		return;
	if (ensure_open(&err) < 0) {
		log_line("%s", err.message);
		return;
	}
	sqlite3_prepare_v2(db,
	                   "SELECT id, goal, last_number, tokens, hash, gist, doubts FROM brains",
	                   -1, &brains, NULL);
	while (sqlite3_step(brains) == SQLITE_ROW)
		found(text_at(brains, 0),
		      (struct standing){ xstrdup(text_at(brains, 1)),
		                         sqlite3_column_int64(brains, 2),
		                         sqlite3_column_int64(brains, 3),
		                         (uint64_t)sqlite3_column_int64(brains, 4),
		                         (uint64_t)sqlite3_column_int64(brains, 5),
		                         (unsigned)sqlite3_column_int(brains, 6) });
	sqlite3_prepare_v2(db, "SELECT day, tokens FROM spending ORDER BY day DESC", -1, &days,
	                   NULL);
	if (sqlite3_step(days) == SQLITE_ROW) {
		spending.day = sqlite3_column_int64(days, 0);
		spending.tokens = sqlite3_column_int64(days, 1);
	}
}

void books_close(void)
{
	schema_close(&db);
}

int64_t books_tokens_today(void)
{
	return spending.day == clock_epoch_ms() / DAY_MS ? spending.tokens : 0;
}

static int write_now(void *context, struct error *err)
{
	struct writing *w = context;

	if (ensure_open(err) < 0)
		return -1;
	if (sqlite3_exec(db, w->sql, NULL, NULL, NULL) == SQLITE_OK)
		return 0;
	schema_fail(db, path, err);
	sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
	return -1;
}

static void on_written(void *context, const struct error *err)
{
	AUTO(freep) struct writing *w = context;

	if (w->done)
		w->done(w->context, err);
	else if (err)
		log_line("%s", err->message);
	sqlite3_free(w->sql);
}

/* %Q is SQLite's own quoting, so the statements are also the copy. */
void books_write(const struct entry *e, job_done *done, void *context)
{
	const struct standing *s = e->standing;
	struct writing *w = xcalloc(1, sizeof *w);
	long long now = clock_epoch_ms();

	spending.tokens = books_tokens_today() + e->spent;
	spending.day = now / DAY_MS;
	*w = (struct writing){ .done = done, .context = context };
	w->sql = sqlite3_mprintf(
	        "BEGIN IMMEDIATE;"
	        "INSERT INTO audit VALUES (NULL, %lld, %Q, %Q, %Q, nullif(%lld, 0), %Q);"
	        "REPLACE INTO brains VALUES (%Q, %Q, %lld, %lld, %lld, %lld, %u);"
	        "REPLACE INTO spending VALUES (%lld, %lld); COMMIT",
	        now, e->id, e->kind, e->text, (long long)e->number, e->keys, e->id, s->goal,
	        (long long)s->last_number, (long long)s->tokens, (long long)s->hash,
	        (long long)s->gist, s->doubts, (long long)spending.day, (long long)spending.tokens);
	if (!w->sql)
		abort();
	disk_run(write_now, on_written, w);
}

static int read_now(void *context, struct error *err)
{
	AUTO(finish) sqlite3_stmt *query = NULL;
	struct reading_out *r = context;
	int rc;

	pack_list(&r->out, "events");
	if (access(path, F_OK) < 0)
		return 0;
	if (ensure_open(err) < 0)
		return -1;
	sqlite3_prepare_v2(db, r->sql, -1, &query, NULL);
	while ((rc = sqlite3_step(query)) == SQLITE_ROW) {
		pack_map(&r->out, NULL);
		for (int i = 0; i < sqlite3_column_count(query); i++) {
			if (sqlite3_column_type(query, i) == SQLITE_INTEGER)
				pack_int(&r->out, sqlite3_column_name(query, i),
				         sqlite3_column_int64(query, i));
			else if (text_at(query, i))
				pack_str(&r->out, sqlite3_column_name(query, i), text_at(query, i));
		}
		pack_end(&r->out);
	}
	return rc == SQLITE_DONE ? 0 : schema_fail(db, path, err);
}

static void on_read(void *context, const struct error *err)
{
	AUTO(freep) struct reading_out *r = context;

	if (err)
		call_error(r->call, err);
	else
		call_reply(r->call, &r->out);
	pack_free(&r->out);
	sqlite3_free(r->sql);
}

void books_answer(struct call *call, const char *id_prefix)
{
	struct reading_out *r = xcalloc(1, sizeof *r);

	r->call = call;
	r->sql = sqlite3_mprintf(
	        "SELECT * FROM (SELECT * FROM audit WHERE instr(id, lower(%Q)) = 1 AND seq < %lld"
	        " ORDER BY seq DESC LIMIT %lld) ORDER BY seq",
	        id_prefix, (long long)value_int(call->args, "before", INT64_MAX),
	        (long long)value_int(call->args, "limit", LOG_EVENTS));
	if (!r->sql)
		abort();
	disk_run(read_now, on_read, r);
}
