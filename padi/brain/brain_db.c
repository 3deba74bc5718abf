#include "padi/brain/brain_db.h"

#include <unistd.h>

#include "padi/base/disk.h"
#include "padi/base/notice.h"
#include "padi/base/warning.h"
#include "padi/db/dbfile.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"

enum { DAY_MS = 24 * 60 * 60 * 1000, LOG_EVENTS = 200, BACKLOG_MAX = 1000, RETRY_MS = 2000 };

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
const struct schema brain_db_schema = { STEPS, COUNT(STEPS) };

static char *folder, *path;
static struct timer retry;
/* These three are the disk thread's. */
static sqlite3 *db;
static struct dbfile_stamp stamp; /* of the file as we last left it */
static struct strv
        backlog; /* the transactions that failed and that nobody waited for, oldest first */
static struct {
	int64_t day, tokens;
} spending;

struct writing {
	char *sql;        /* NULL to write only the backlog */
	bool has_backlog; /* afterwards */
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

/* The audit is nowhere else, so all that can be done for one that is lost is to say so. */
static int keep_loss_aside(struct error *err)
{
	AUTO(freep)
	char *text = xasprintf(
	        "the database %s was deleted or emptied, so the brain's audit starts anew", path);
	struct dbfile_stamp now = { 0 };
	int rc = dbfile_stamp(path, &now);

	if (rc == 0 && !now.size && (now.inode || now.log_size || stamp.inode) &&
	    (rc = file_make_directory(folder)) == 0 && (rc = dbfile_move_aside(path)) == 0) {
		stamp = (struct dbfile_stamp){ 0 };
		notice_post(folder, NOTICE_BRAIN, text);
	}
	return rc < 0 ? FAIL(err, ERR_DATABASE, "cannot use the database %s: %s", path,
	                     strerror(-rc))
	              : 0;
}

static int ensure_open(struct error *err)
{
	if (db && !dbfile_has_changed(path, &stamp))
		return 0;
	schema_abandon(&db);
	if (keep_loss_aside(err) < 0 || schema_open(path, &brain_db_schema, &db, err) < 0)
		return -1;
	dbfile_stamp(path, &stamp);
	return 0;
}

static void warn(const struct error *err)
{
	warning_set(WARNING_BRAIN, "%s. The brain sends nothing meanwhile. %s", err->message,
	            err->kind == ERR_DATABASE_DAMAGED
	                    ? "Move the file aside, and it starts a new audit"
	            : err->kind == ERR_DATABASE_NEWER ? "Change to that newer kolu"
	                                              : "padi tries again by itself");
}

static void write_backlog(void *context);

void brain_db_open(const char *machine_folder,
                   void (*found)(const char *id, struct standing standing))
{
	/* In memory, so that a disk that cannot be written does not reset the day's spending. */
	AUTO(schema_close) sqlite3 *copy = NULL;
	AUTO(finish) sqlite3_stmt *brains = NULL, *days = NULL;
	struct error err;

	folder = xstrdup(machine_folder);
	path = xasprintf("%s/brain.db", machine_folder);
	timer_init(&retry, write_backlog, NULL);
	if (access(path, F_OK) < 0)
		return;
	if (keep_loss_aside(&err) < 0 || schema_read(path, &brain_db_schema, &copy, &err) < 0) {
		warn(&err);
		return;
	}
	dbfile_stamp(path, &stamp);
	sqlite3_prepare_v2(copy,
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
	sqlite3_prepare_v2(copy, "SELECT day, tokens FROM spending ORDER BY day DESC", -1, &days,
	                   NULL);
	if (sqlite3_step(days) == SQLITE_ROW) {
		spending.day = sqlite3_column_int64(days, 0);
		spending.tokens = sqlite3_column_int64(days, 1);
	}
}

int64_t brain_db_tokens_today(void)
{
	return spending.day == clock_epoch_ms() / DAY_MS ? spending.tokens : 0;
}

static int execute(const char *sql, struct error *err)
{
	int rc = sqlite3_exec(db, sql, NULL, NULL, NULL) ? schema_fail(db, path, err) : 0;

	if (rc < 0)
		sqlite3_exec(db, "ROLLBACK", NULL, NULL, NULL);
	dbfile_restamp(path, &stamp);
	return rc;
}

static int drain_backlog(struct error *err)
{
	struct strv left = { 0 };
	int rc = ensure_open(err);

	for (size_t i = 0; i < backlog.count; i++)
		if (rc < 0 || (rc = execute(backlog.items[i], err)) < 0)
			strv_add(&left, backlog.items[i]);
	strv_free(&backlog);
	backlog = left;
	return rc;
}

void brain_db_close(void)
{
	struct error err;

	if (backlog.count && drain_backlog(&err) < 0)
		log_line("%zu entries of the brain's audit are lost: %s", backlog.count,
		         err.message);
	schema_close(&db);
}

/* Whoever waits for a write acts on its failure, so that one is not made later. */
static int write_now(void *context, struct error *err)
{
	struct writing *w = context;
	int rc = drain_backlog(err) < 0 || (w->sql && execute(w->sql, err) < 0) ? -1 : 0;

	if (rc < 0 && w->sql && !w->done && backlog.count < BACKLOG_MAX)
		strv_add(&backlog, w->sql);
	else if (rc < 0 && w->sql && !w->done)
		log_line("an entry of the brain's audit is lost: %s", err->message);
	w->has_backlog = backlog.count;
	return rc;
}

static void on_written(void *context, const struct error *err)
{
	AUTO(freep) struct writing *w = context;

	if (err && w->has_backlog) {
		warn(err);
		timer_ensure(&retry, RETRY_MS);
	} else if (!err) {
		warning_clear(WARNING_BRAIN);
	}
	if (w->done)
		w->done(w->context, err);
	sqlite3_free(w->sql);
}

static void write_backlog(void *context UNUSED)
{
	disk_run(write_now, on_written, xcalloc(1, sizeof(struct writing)));
}

/* %Q is SQLite's own quoting, so the statements are also the copy. The stored spending only
 * grows, in case it could not be read at the start. */
void brain_db_write(const struct entry *e, job_done *done, void *context)
{
	const struct standing *s = e->standing;
	struct writing *w = xcalloc(1, sizeof *w);
	long long now = clock_epoch_ms();

	spending.tokens = brain_db_tokens_today() + e->spent;
	spending.day = now / DAY_MS;
	*w = (struct writing){ .done = done, .context = context };
	w->sql = sqlite3_mprintf(
	        "BEGIN IMMEDIATE;"
	        "INSERT INTO audit VALUES (NULL, %lld, %Q, %Q, %Q, nullif(%lld, 0), %Q);"
	        "REPLACE INTO brains VALUES (%Q, %Q, %lld, %lld, %lld, %lld, %u);"
	        "INSERT INTO spending VALUES (%lld, %lld) ON CONFLICT (day)"
	        " DO UPDATE SET tokens = max(excluded.tokens, tokens + %lld); COMMIT",
	        now, e->id, e->kind, e->text, (long long)e->number, e->keys, e->id, s->goal,
	        (long long)s->last_number, (long long)s->tokens, (long long)s->hash,
	        (long long)s->gist, s->doubts, (long long)spending.day, (long long)spending.tokens,
	        (long long)e->spent);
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

void brain_db_answer(struct call *call, const char *id_prefix)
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
