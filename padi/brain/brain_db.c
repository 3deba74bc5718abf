#include "padi/brain/brain_db.h"

#include <unistd.h>

#include "padi/base/damage_notice.h"
#include "padi/base/disk.h"
#include "padi/base/disk_warning.h"
#include "padi/base/state_root.h"
#include "padi/db/db_files.h"
#include "padi/db/safe_open.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"
#include "proto/lib/loop.h"

enum { DAY_MS = 24 * 60 * 60 * 1000, LOG_EVENTS = 200, BACKLOG_MAX = 1000, RETRY_MS = 2000 };

/* The columns gist and doubts hold the text_hash and sticky of struct stored_brain. */
static const char *const MIGRATIONS[] = {
	[1] = "CREATE TABLE brains (id TEXT PRIMARY KEY NOT NULL, goal TEXT, last_number INTEGER,"
	      " tokens INTEGER, hash INTEGER, gist INTEGER, doubts INTEGER) WITHOUT ROWID;"
	      "CREATE TABLE spending (day INTEGER PRIMARY KEY, tokens INTEGER NOT NULL);"
	      "CREATE TABLE audit (seq INTEGER PRIMARY KEY, at INTEGER NOT NULL, id TEXT NOT NULL,"
	      " kind TEXT NOT NULL, text TEXT NOT NULL, number INTEGER, keys TEXT);"
	      "CREATE TRIGGER no_change BEFORE UPDATE ON audit"
	      " BEGIN SELECT RAISE(ABORT, 'append-only'); END;"
	      "CREATE TRIGGER no_loss BEFORE DELETE ON audit"
	      " BEGIN SELECT RAISE(ABORT, 'append-only'); END",
};
const struct sql_schema brain_db_schema = { MIGRATIONS, COUNT(MIGRATIONS) - 1 };

static char *path;
static loop_fn write_backlog;
static struct timer retry = { .fn = write_backlog };
/* These three belong to the disk thread. */
static struct sql db;
static struct db_files_stamp stamp; /* the file after our last write */
static struct strv backlog;         /* the SQL of failed writes to retry, oldest first */
static struct {
	int64_t day, tokens;
} spending;

struct audit_write {
	char *sql;        /* NULL to write only the backlog */
	bool has_backlog; /* set by the disk thread after the write */
	job_done *done;
	void *context;
};

struct audit_read {
	struct call *call;
	char *sql;
	struct pack out;
};

/* The audit has no other copy, so if the file is lost, only a notice can be posted. */
static int report_if_lost(struct error *err)
{
	AUTO(freep)
	char *text = xasprintf(
	        "the database %s was deleted or emptied, so the brain's audit starts anew", path);
	struct db_files_stamp now = { 0 };
	int rc = db_files_stamp(path, &now);

	if (rc == 0 && !now.size && (now.inode || now.log_size || stamp.inode) &&
	    (rc = file_make_directory(state_root.machine)) == 0 &&
	    (rc = db_files_move_aside(path)) == 0) {
		stamp = (struct db_files_stamp){ 0 };
		damage_notice_post(NOTICE_BRAIN, text);
	}
	return rc < 0 ? FAIL(err, ERR_DATABASE, "cannot use the database %s: %s", path,
	                     strerror(-rc))
	              : 0;
}

static int ensure_open(struct error *err)
{
	if (db.handle && !db_files_has_changed(path, &stamp))
		return 0;
	sql_abandon(&db);
	if (report_if_lost(err) < 0 || safe_open(&db, &brain_db_schema, err) < 0)
		return -1;
	db_files_stamp(path, &stamp);
	return 0;
}

static void warn(const struct error *err)
{
	disk_warning_set(WARNING_BRAIN, "%s. The brain sends nothing meanwhile. %s", err->message,
	                 err->kind == ERR_DATABASE_DAMAGED
	                         ? "Move the file aside, and it starts a new audit"
	                 : err->kind == ERR_DATABASE_NEWER ? "Change to that newer kolu"
	                                                   : "padi tries again by itself");
}

void brain_db_open(void (*found)(const char *id, struct stored_brain stored))
{
	struct error err;

	db.path = path = xasprintf("%s/brain.db", state_root.machine);
	/* A copy in memory is read, so that a full disk does not reset the day's spending. */
	AUTO(sql_close) struct sql copy = { .path = path };

	if (access(path, F_OK) < 0)
		return;
	if (report_if_lost(&err) < 0 || safe_open_copy(&copy, &brain_db_schema, &err) < 0) {
		warn(&err);
		return;
	}
	db_files_stamp(path, &stamp);
	AUTO(sql_finalizep)
	sqlite3_stmt *brains = sql_prepare(
	        &copy, "SELECT id, goal, last_number, tokens, hash, gist, doubts FROM brains",
	        NULL);
	AUTO(sql_finalizep)
	sqlite3_stmt *days =
	        sql_prepare(&copy, "SELECT day, tokens FROM spending ORDER BY day DESC", NULL);

	while (sql_next(brains))
		found(sql_text(brains, 0),
		      (struct stored_brain){ xstrdup(sql_text(brains, 1)),
		                             sqlite3_column_int64(brains, 2),
		                             sqlite3_column_int64(brains, 3),
		                             (uint64_t)sqlite3_column_int64(brains, 4),
		                             (uint64_t)sqlite3_column_int64(brains, 5),
		                             (unsigned)sqlite3_column_int(brains, 6) });
	if (sql_next(days)) {
		spending.day = sqlite3_column_int64(days, 0);
		spending.tokens = sqlite3_column_int64(days, 1);
	}
}

int64_t brain_db_tokens_today(void)
{
	return spending.day == clock_epoch_ms() / DAY_MS ? spending.tokens : 0;
}

static int commit(const char *sql, struct error *err)
{
	int rc = sql_begin(&db, err) < 0 ? -1 : sql_end(&db, sql_exec(&db, sql, err), err);

	db_files_restamp(path, &stamp);
	return rc;
}

static int drain_backlog(struct error *err)
{
	struct strv left = { 0 };
	int rc = ensure_open(err);

	for (size_t i = 0; i < backlog.count; i++)
		if (rc < 0 || (rc = commit(backlog.items[i], err)) < 0)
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
	sql_close(&db);
}

/* A caller that waits for its write acts on the failure, so that write must not happen later. */
static int write_audit(void *context, struct error *err)
{
	struct audit_write *w = context;
	int rc = drain_backlog(err) < 0 || (w->sql && commit(w->sql, err) < 0) ? -1 : 0;

	if (rc < 0 && w->sql && !w->done && backlog.count < BACKLOG_MAX)
		strv_add(&backlog, w->sql);
	else if (rc < 0 && w->sql && !w->done)
		log_line("an entry of the brain's audit is lost: %s", err->message);
	w->has_backlog = backlog.count;
	return rc;
}

static void on_written(void *context, const struct error *err)
{
	AUTO(freep) struct audit_write *w = context;

	if (err && w->has_backlog) {
		warn(err);
		timer_ensure(&retry, RETRY_MS);
	} else if (!err) {
		disk_warning_clear(WARNING_BRAIN);
	}
	if (w->done)
		w->done(w->context, err);
	sqlite3_free(w->sql);
}

static void write_backlog(void *context UNUSED)
{
	disk_run(write_audit, on_written, xcalloc(1, sizeof(struct audit_write)));
}

/* The values are quoted into the SQL (%Q), so that one string is the whole copy of the entry. The
 * day's stored total never goes down, in case it could not be read at start-up. */
void brain_db_write(const struct audit_entry *e, job_done *done, void *context)
{
	const struct stored_brain *s = e->stored;
	struct audit_write *w = xcalloc(1, sizeof *w);
	long long now = clock_epoch_ms();

	spending.tokens = brain_db_tokens_today() + e->tokens;
	spending.day = now / DAY_MS;
	*w = (struct audit_write){ .done = done, .context = context };
	w->sql = sqlite3_mprintf(
	        "INSERT INTO audit VALUES (NULL, %lld, %Q, %Q, %Q, nullif(%lld, 0), %Q);"
	        "REPLACE INTO brains VALUES (%Q, %Q, %lld, %lld, %lld, %lld, %u);"
	        "INSERT INTO spending VALUES (%lld, %lld) ON CONFLICT (day)"
	        " DO UPDATE SET tokens = max(excluded.tokens, tokens + %lld)",
	        now, e->id, e->kind, e->text, (long long)e->number, e->keys, e->id, s->goal,
	        (long long)s->last_number, (long long)s->tokens, (long long)s->hash,
	        (long long)s->text_hash, s->sticky, (long long)spending.day,
	        (long long)spending.tokens, (long long)e->tokens);
	if (!w->sql)
		abort();
	disk_run(write_audit, on_written, w);
}

static int read_audit(void *context, struct error *err)
{
	struct audit_read *r = context;

	pack_list(&r->out, "events");
	if (access(path, F_OK) < 0)
		return 0;
	if (ensure_open(err) < 0)
		return -1;
	sqlite3_stmt *query = sql_prepare(&db, r->sql, NULL);

	while (sql_next(query)) {
		pack_map(&r->out, NULL);
		for (int i = 0; i < sqlite3_column_count(query); i++) {
			if (sqlite3_column_type(query, i) == SQLITE_INTEGER)
				pack_int(&r->out, sqlite3_column_name(query, i),
				         sqlite3_column_int64(query, i));
			else if (sql_text(query, i))
				pack_str(&r->out, sqlite3_column_name(query, i),
				         sql_text(query, i));
		}
		pack_end(&r->out);
	}
	return sql_finish(&db, query, err);
}

static void on_read(void *context, const struct error *err)
{
	AUTO(freep) struct audit_read *r = context;

	if (err)
		call_error(r->call, err);
	else
		call_reply(r->call, &r->out);
	pack_free(&r->out);
	sqlite3_free(r->sql);
}

void brain_db_answer(struct call *call, const char *id_prefix)
{
	struct audit_read *r = xcalloc(1, sizeof *r);

	r->call = call;
	r->sql = sqlite3_mprintf(
	        "SELECT * FROM (SELECT * FROM audit WHERE instr(id, lower(%Q)) = 1 AND seq < %lld"
	        " ORDER BY seq DESC LIMIT %lld) ORDER BY seq",
	        id_prefix, (long long)value_int(call->args, "before", INT64_MAX),
	        (long long)value_int(call->args, "limit", LOG_EVENTS));
	if (!r->sql)
		abort();
	disk_run(read_audit, on_read, r);
}
