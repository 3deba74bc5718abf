#include "padi/watch/watch_db.h"

#include <unistd.h>

#include "padi/base/boot.h"
#include "padi/base/notice.h"
#include "padi/base/warning.h"
#include "padi/db/dbfile.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/id.h"
#include "proto/wire/message.h"

/* A power cut can lose the last commits, but never this many sequence numbers. */
enum { REBOOT_SKIP = 1000000 };
#define NUMBER_MAX (INT64_C(1) << 53)

static const char *const STEPS[] = {
	"CREATE TABLE counter (one INTEGER PRIMARY KEY, seq INTEGER NOT NULL, boot_id TEXT);"
	"CREATE TABLE queues (number INTEGER PRIMARY KEY, body BLOB NOT NULL);"
	"CREATE TABLE events (seq INTEGER PRIMARY KEY, queue INTEGER NOT NULL,"
	" snapshot INTEGER NOT NULL, body BLOB NOT NULL);"
	"CREATE INDEX events_by_queue ON events (queue, seq);"
	"CREATE TABLE terminals (id TEXT PRIMARY KEY NOT NULL, body BLOB NOT NULL) WITHOUT ROWID",
};
const struct schema watch_db_schema = { STEPS, COUNT(STEPS) };

enum action { PUT_QUEUE, DROP_QUEUE, PUT_EVENT, DROP_EVENTS, PUT_TERMINAL, DROP_TERMINAL, COUNTER };

/* The parameters are the fields of a step, in order. */
static const char *const SQL[] = {
	[PUT_QUEUE] = "REPLACE INTO queues VALUES (?1, ?5)",
	[DROP_QUEUE] = "DELETE FROM queues WHERE number = ?1",
	[PUT_EVENT] = "REPLACE INTO events VALUES (?2, ?1, ?3, ?5)",
	[DROP_EVENTS] = "DELETE FROM events WHERE queue = ?1 AND seq <= ?2",
	[PUT_TERMINAL] = "REPLACE INTO terminals VALUES (?4, ?5)",
	[DROP_TERMINAL] = "DELETE FROM terminals WHERE id = ?4",
	[COUNTER] = "REPLACE INTO counter VALUES (1, ?2, ?4)",
};

/* In a batch, each is followed by its body. */
struct step {
	enum action action;
	int64_t number, seq, snapshot;
	char id[ID_SIZE];
	size_t body_len;
};

static char *folder, *path;       /* path is NULL if nothing is to be kept */
static struct dbfile_stamp stamp; /* of the file as we last left it */
static sqlite3 *db;
static sqlite3_stmt *statements[COUNT(SQL)];
static bool is_behind;          /* a batch has failed */
static char this_boot[ID_SIZE]; /* a copy, for the disk's thread */

static void add(struct batch *b, struct step step, const char *id, struct bytes body)
{
	id_copy(step.id, id);
	step.body_len = body.len;
	buf_add(&b->steps, &step, sizeof step);
	buf_add(&b->steps, body.ptr, body.len);
}

void batch_free(struct batch *b)
{
	buf_free(&b->steps);
	*b = (struct batch){ 0 };
}

void batch_put_queue(struct batch *b, int64_t number, struct bytes body)
{
	add(b, (struct step){ .action = PUT_QUEUE, .number = number }, "", body);
}

void batch_drop_queue(struct batch *b, int64_t number)
{
	add(b, (struct step){ .action = DROP_QUEUE, .number = number }, "", bytes_of(""));
	batch_drop_events(b, number, INT64_MAX);
}

void batch_put_event(struct batch *b, int64_t number, int64_t seq, int64_t snapshot,
                     struct bytes body)
{
	add(b, (struct step){ PUT_EVENT, number, seq, snapshot, "", 0 }, "", body);
}

void batch_drop_events(struct batch *b, int64_t number, int64_t through_seq)
{
	add(b, (struct step){ DROP_EVENTS, number, through_seq, 0, "", 0 }, "", bytes_of(""));
}

void batch_put_terminal(struct batch *b, const char *id, struct bytes body)
{
	add(b, (struct step){ .action = PUT_TERMINAL }, id, body);
}

void batch_drop_terminal(struct batch *b, const char *id)
{
	add(b, (struct step){ .action = DROP_TERMINAL }, id, bytes_of(""));
}

static void finalize_statements(void)
{
	for (size_t i = 0; i < COUNT(statements); i++) {
		sqlite3_finalize(statements[i]);
		statements[i] = NULL;
	}
}

void watch_db_close(void)
{
	finalize_statements();
	sqlite3_close(db);
	db = NULL;
}

/* Which rolls back. */
static void abandon(void)
{
	finalize_statements();
	schema_abandon(&db);
}

static int move_aside(enum notice_kind kind, const char *why, const char *outcome)
{
	AUTO(freep)
	char *text = xasprintf("%s. %s; anything that was there is kept as watch.db.damaged", why,
	                       outcome);

	abandon();
	int rc = file_make_directory(folder);
	if (rc == 0 && (rc = dbfile_move_aside(path)) == 0) {
		stamp = (struct dbfile_stamp){ 0 };
		notice_post(folder, kind, text);
	}
	return rc;
}

static int prepare_statements(struct error *err)
{
	for (size_t i = 0; i < COUNT(SQL); i++) {
		if (sqlite3_prepare_v2(db, SQL[i], -1, &statements[i], NULL) == SQLITE_OK)
			continue;
		if (sqlite3_errcode(db) == SQLITE_ERROR)
			return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is damaged (%s)",
			            path, sqlite3_errmsg(db));
		return schema_fail(db, path, err);
	}
	return 0;
}

static int open_journal(struct error *err)
{
	file_make_directory(folder);
	if (schema_open(path, &watch_db_schema, &db, err) < 0)
		return -1;
	dbfile_stamp(path, &stamp);
	return prepare_statements(err);
}

static bool run(const struct step *step, const uint8_t *body)
{
	sqlite3_stmt *statement = statements[step->action];

	/* Binding a parameter that the statement lacks does nothing. */
	sqlite3_bind_int64(statement, 1, step->number);
	sqlite3_bind_int64(statement, 2, step->seq);
	sqlite3_bind_int64(statement, 3, step->snapshot);
	sqlite3_bind_text(statement, 4, step->id, -1, SQLITE_STATIC);
	sqlite3_bind_blob64(statement, 5, body, step->body_len, SQLITE_STATIC);
	sqlite3_step(statement);
	return sqlite3_reset(statement) == SQLITE_OK;
}

static bool execute(const char *sql)
{
	return sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool commit(const struct batch *b)
{
	struct step step = { .action = COUNTER, .seq = b->last_seq };

	id_copy(step.id, this_boot);
	if (!execute("BEGIN IMMEDIATE") || !run(&step, NULL) ||
	    (b->is_whole &&
	     !execute("DELETE FROM queues; DELETE FROM events; DELETE FROM terminals")))
		return false;
	for (size_t at = 0; at < b->steps.len; at += sizeof step + step.body_len) {
		memcpy(&step, b->steps.ptr + at, sizeof step);
		if (!run(&step, b->steps.ptr + at + sizeof step))
			return false;
	}
	return execute("COMMIT");
}

/* Another program's checkpoint changes the file too, so only opening it again tells of damage. */
static int check_file(struct error *err)
{
	struct dbfile_stamp now = { 0 };

	if (!stamp.inode || dbfile_has_changed(path, &stamp) <= 0 || dbfile_stamp(path, &now) < 0)
		return 0;
	abandon();
	if (now.inode == stamp.inode && now.size)
		return FAIL(err, ERR_DATABASE_CHANGED, "another program has written to %s", path);
	if (dbfile_is_in_use(path))
		return FAIL(err, ERR_DATABASE, "another process has replaced %s, and has it open",
		            path);
	return FAIL(err, ERR_DATABASE_DAMAGED,
	            "the database %s was deleted, emptied or replaced while padi ran", path);
}

static int write_batch(const struct batch *b, struct error *err)
{
	if (check_file(err) < 0 && !(b->is_whole && err->kind == ERR_DATABASE_CHANGED))
		return -1;
	if (!db && open_journal(err) < 0)
		return -1;
	int rc = commit(b) ? 0 : schema_fail(db, path, err);

	if (rc == 0 && b->compacts)
		rc = schema_compact(db, path, err);
	dbfile_restamp(path, &stamp);
	return rc;
}

int watch_db_write(const struct batch *b, struct error *err)
{
	bool only_compacts = b->compacts && !b->is_whole && !b->steps.len;

	if (!path || (only_compacts && !stamp.inode))
		return 0;
	if (is_behind && !b->is_whole)
		return FAIL(err, ERR_DATABASE, "the database %s is behind", path);
	bool was_open = db;

	is_behind = write_batch(b, err) < 0;
	if (!is_behind) {
		warning_clear(WARNING_WATCHES);
		return 0;
	}
	abandon();
	/* A failed read looks like damage to an open database, so the next opening decides. */
	if (err->kind == ERR_DATABASE_DAMAGED &&
	    (!was_open || dbfile_has_changed(path, &stamp) > 0))
		move_aside(NOTICE_REWRITTEN, err->message, "padi has written the watches anew");
	return -1;
}

int64_t watch_db_int(value *body, const char *key)
{
	int64_t number = value_int(body, key, 0);

	return number > 0 && number <= NUMBER_MAX ? number : 0;
}

/* The body is the query's first column. A row whose body is not a map is passed over. */
static void load_rows(const char *sql, const struct watch_db_reader *reader,
                      void (*found)(const struct watch_db_reader *, sqlite3_stmt *, value *))
{
	sqlite3_stmt *row = NULL;

	sqlite3_prepare_v2(db, sql, -1, &row, NULL);
	while (row && sqlite3_step(row) == SQLITE_ROW) {
		struct scan scan = { .max_bytes = WIRE_REQUEST_MAX,
			             .max_values = WIRE_REQUEST_VALUES_MAX };
		struct bytes body = { sqlite3_column_blob(row, 0), 0 };
		AUTO(msgpack_unpacked_destroy) msgpack_unpacked map = { 0 };

		body.len = (size_t)sqlite3_column_bytes(row, 0);
		if (body.len && scan_next(&scan, body, &body.len) == 0 &&
		    msgpack_unpack_next(&map, (const char *)body.ptr, body.len, NULL) > 0 &&
		    map.data.type == MSGPACK_OBJECT_MAP)
			found(reader, row, &map.data);
	}
	sqlite3_finalize(row);
}

static void found_queue(const struct watch_db_reader *reader, sqlite3_stmt *row, value *body)
{
	reader->queue(sqlite3_column_int64(row, 1), body);
}

static void found_event(const struct watch_db_reader *reader, sqlite3_stmt *row, value *body)
{
	reader->event(sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2),
	              sqlite3_column_int64(row, 3), body);
}

static void found_terminal(const struct watch_db_reader *reader, sqlite3_stmt *row, value *body)
{
	const char *id = (const char *)sqlite3_column_text(row, 1);

	if (id && id_valid(bytes_of(id)))
		reader->terminal(id, body);
}

/* Far fewer than one number a millisecond is used, so the time is above all that were. */
static int64_t beyond_any_seq(void)
{
	return clock_epoch_ms();
}

static int64_t load_counter(void)
{
	sqlite3_stmt *row = NULL;
	int64_t seq = 0;

	sqlite3_prepare_v2(db, "SELECT seq, boot_id FROM counter", -1, &row, NULL);
	if (row && sqlite3_step(row) == SQLITE_ROW) {
		const char *boot = (const char *)sqlite3_column_text(row, 1);

		seq = sqlite3_column_int64(row, 0);
		if (seq < 0 || seq > NUMBER_MAX)
			seq = beyond_any_seq();
		else if (!boot || !streq(boot, this_boot))
			seq += REBOOT_SKIP;
	}
	sqlite3_finalize(row);
	return seq;
}

/* Into memory, so that a disk that cannot be written loses no watch. */
static int read_journal(struct error *err)
{
	struct dbfile_stamp found = { 0 };
	int rc = schema_read(path, &watch_db_schema, &db, err);

	if (rc == 0 && dbfile_stamp(path, &found) == 0 && found.inode && !found.size)
		return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is empty", path);
	return rc > 0 && prepare_statements(err) < 0 ? -1 : rc;
}

int64_t watch_db_load(const char *machine_folder, const struct watch_db_reader *reader)
{
	AUTO(freep) char *aside = xasprintf("%s/watch.db.damaged", machine_folder);
	AUTO(freep) char *notice = notice_path(machine_folder, NOTICE_WATCHES);
	struct error err;

	id_copy(this_boot, boot_id());
	folder = xstrdup(machine_folder);
	path = xasprintf("%s/watch.db", machine_folder);
	int rc = read_journal(&err);
	if (rc < 0 && err.kind == ERR_DATABASE) { /* a disk's error may pass */
		abandon();
		rc = read_journal(&err);
	}
	bool was_lost = rc < 0 || access(aside, F_OK) == 0 || access(notice, F_OK) == 0;
	int64_t seq = rc > 0 ? load_counter() : was_lost ? beyond_any_seq() : 0;

	if (rc > 0) {
		load_rows("SELECT body, number FROM queues WHERE number BETWEEN 1 AND 1 << 53",
		          reader, found_queue);
		load_rows("SELECT body, queue, seq, snapshot FROM events"
		          " WHERE seq <= (SELECT seq FROM counter) ORDER BY seq",
		          reader, found_event);
		load_rows("SELECT body, id FROM terminals", reader, found_terminal);
		dbfile_stamp(path, &stamp);
	}
	abandon();
	if (rc < 0 && (err.kind != ERR_DATABASE_DAMAGED ||
	               move_aside(NOTICE_WATCHES, err.message,
	                          "The watches are lost, so open them again") < 0)) {
		warning_set(WARNING_WATCHES,
		            "%s. It is left as it is, and new watches last only as long as this "
		            "padi. Mend that, then run `kolu upgrade --force`",
		            err.message);
		free(path);
		path = NULL;
	}
	return seq;
}
