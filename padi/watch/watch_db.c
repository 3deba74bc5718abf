#include "padi/watch/watch_db.h"

#include <unistd.h>

#include "padi/base/boot.h"
#include "padi/base/damage_notice.h"
#include "padi/base/disk_warning.h"
#include "padi/base/state_root.h"
#include "padi/db/db_files.h"
#include "padi/db/safe_open.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/id.h"
#include "proto/wire/message.h"

/* A power cut can lose the last commits, but never this many sequence numbers. */
enum { REBOOT_SKIP = 1000000 };
#define NUMBER_MAX (INT64_C(1) << 53)

static const char *const MIGRATIONS[] = {
	[1] = "CREATE TABLE counter (one INTEGER PRIMARY KEY, seq INTEGER NOT NULL, boot_id TEXT);"
	      "CREATE TABLE queues (number INTEGER PRIMARY KEY, body BLOB NOT NULL);"
	      "CREATE TABLE events (seq INTEGER PRIMARY KEY, queue INTEGER NOT NULL,"
	      " snapshot INTEGER NOT NULL, body BLOB NOT NULL);"
	      "CREATE INDEX events_by_queue ON events (queue, seq);"
	      "CREATE TABLE terminals (id TEXT PRIMARY KEY NOT NULL, body BLOB NOT NULL)"
	      " WITHOUT ROWID",
};
const struct sql_schema watch_db_schema = { MIGRATIONS, COUNT(MIGRATIONS) - 1 };

enum watch_op {
	PUT_QUEUE,
	DROP_QUEUE,
	PUT_EVENT,
	DROP_EVENTS,
	PUT_TERMINAL,
	DROP_TERMINAL,
	COUNTER
};

/* The parameters are a change's number, seq, snapshot, id and body, in that order. */
static const char *const SQL[] = {
	[PUT_QUEUE] = "REPLACE INTO queues VALUES (?1, ?5)",
	[DROP_QUEUE] = "DELETE FROM queues WHERE number = ?1",
	[PUT_EVENT] = "REPLACE INTO events VALUES (?2, ?1, ?3, ?5)",
	[DROP_EVENTS] = "DELETE FROM events WHERE queue = ?1 AND seq <= ?2",
	[PUT_TERMINAL] = "REPLACE INTO terminals VALUES (?4, ?5)",
	[DROP_TERMINAL] = "DELETE FROM terminals WHERE id = ?4",
	[COUNTER] = "REPLACE INTO counter VALUES (1, ?2, ?4)",
};

/* In a batch, each change is followed by its body. */
struct watch_change {
	enum watch_op kind;
	int64_t number, seq, snapshot;
	char id[ID_SIZE];
	size_t body_len;
};

static struct sql db;
static struct db_files_stamp stamp; /* the file after our last write */
static bool is_disabled;            /* the file could not be read, so nothing is stored */
static bool is_behind;              /* the last batch failed */
static char this_boot[ID_SIZE];     /* a copy of boot_id(), for the disk thread */

static void add(struct watch_db_batch *b, struct watch_change change, const char *id,
                struct bytes body)
{
	id_copy(change.id, id);
	change.body_len = body.len;
	buf_add(&b->changes, &change, sizeof change);
	buf_add(&b->changes, body.ptr, body.len);
}

void watch_db_batch_free(struct watch_db_batch *b)
{
	buf_free(&b->changes);
	*b = (struct watch_db_batch){ 0 };
}

void watch_db_put_queue(struct watch_db_batch *b, int64_t number, struct bytes body)
{
	add(b, (struct watch_change){ .kind = PUT_QUEUE, .number = number }, "", body);
}

void watch_db_drop_queue(struct watch_db_batch *b, int64_t number)
{
	add(b, (struct watch_change){ .kind = DROP_QUEUE, .number = number }, "", bytes_of(""));
	watch_db_drop_events(b, number, INT64_MAX);
}

void watch_db_put_event(struct watch_db_batch *b, int64_t number, int64_t seq, int64_t snapshot,
                        struct bytes body)
{
	add(b, (struct watch_change){ PUT_EVENT, number, seq, .snapshot = snapshot }, "", body);
}

void watch_db_drop_events(struct watch_db_batch *b, int64_t number, int64_t through_seq)
{
	add(b, (struct watch_change){ DROP_EVENTS, number, .seq = through_seq }, "", bytes_of(""));
}

void watch_db_put_terminal(struct watch_db_batch *b, const char *id, struct bytes body)
{
	add(b, (struct watch_change){ .kind = PUT_TERMINAL }, id, body);
}

void watch_db_drop_terminal(struct watch_db_batch *b, const char *id)
{
	add(b, (struct watch_change){ .kind = DROP_TERMINAL }, id, bytes_of(""));
}

void watch_db_close(void)
{
	sql_close(&db);
}

static int move_aside(enum notice_kind kind, const char *why, const char *outcome)
{
	AUTO(freep)
	char *text = xasprintf("%s. %s; anything that was there is kept as watch.db.damaged", why,
	                       outcome);

	sql_abandon(&db);
	int rc = file_make_directory(state_root.machine);
	if (rc == 0 && (rc = db_files_move_aside(db.path)) == 0) {
		stamp = (struct db_files_stamp){ 0 };
		damage_notice_post(kind, text);
	}
	return rc;
}

static int check_tables(struct error *err)
{
	for (size_t i = 0; i < COUNT(SQL); i++)
		if (sql_check_tables(&db, SQL[i], err) < 0)
			return -1;
	return 0;
}

static int open_database(struct error *err)
{
	file_make_directory(state_root.machine);
	if (safe_open(&db, &watch_db_schema, err) < 0)
		return -1;
	db_files_stamp(db.path, &stamp);
	return check_tables(err);
}

static int write_change(const struct watch_change *change, const uint8_t *body, struct error *err)
{
	sqlite3_stmt *statement = sql_prepare(&db, SQL[change->kind], NULL);

	if (!statement)
		return sql_fail(&db, err);
	/* Binding a parameter that the statement lacks does nothing. */
	sqlite3_bind_int64(statement, 1, change->number);
	sqlite3_bind_int64(statement, 2, change->seq);
	sqlite3_bind_int64(statement, 3, change->snapshot);
	sqlite3_bind_text(statement, 4, change->id, -1, SQLITE_STATIC);
	sqlite3_bind_blob64(statement, 5, body, change->body_len, SQLITE_STATIC);
	return sql_run(&db, statement, err);
}

static int write_changes(const struct watch_db_batch *b, struct error *err)
{
	struct watch_change change = { .kind = COUNTER, .seq = b->last_seq };

	id_copy(change.id, this_boot);
	int rc = write_change(&change, NULL, err);
	if (rc == 0 && b->is_whole)
		rc = sql_exec(&db, "DELETE FROM queues; DELETE FROM events; DELETE FROM terminals",
		              err);
	for (size_t at = 0; rc == 0 && at < b->changes.len; at += sizeof change + change.body_len) {
		memcpy(&change, b->changes.ptr + at, sizeof change);
		rc = write_change(&change, b->changes.ptr + at + sizeof change, err);
	}
	return rc;
}

/* A file that was changed in place need not be damaged: another program's checkpoint changes it
 * too. The next opening finds out. */
static int check_file(struct error *err)
{
	struct db_files_stamp now = { 0 };

	if (!stamp.inode || db_files_has_changed(db.path, &stamp) <= 0 ||
	    db_files_stamp(db.path, &now) < 0)
		return 0;
	sql_abandon(&db);
	if (now.inode == stamp.inode && now.size)
		return FAIL(err, ERR_DATABASE_CHANGED, "another program has written to %s",
		            db.path);
	if (db_files_is_in_use(db.path))
		return FAIL(err, ERR_DATABASE, "another process has replaced %s, and has it open",
		            db.path);
	return FAIL(err, ERR_DATABASE_DAMAGED,
	            "the database %s was deleted, emptied or replaced while padi ran", db.path);
}

static int write_batch(const struct watch_db_batch *b, struct error *err)
{
	if (check_file(err) < 0 && !(b->is_whole && err->kind == ERR_DATABASE_CHANGED))
		return -1;
	if (!db.handle && open_database(err) < 0)
		return -1;
	int rc = sql_begin(&db, err) < 0 ? -1 : sql_end(&db, write_changes(b, err), err);

	if (rc == 0 && b->compacts)
		rc = sql_compact(&db, err);
	db_files_restamp(db.path, &stamp);
	return rc;
}

int watch_db_write(const struct watch_db_batch *b, struct error *err)
{
	bool only_compacts = b->compacts && !b->is_whole && !b->changes.len;

	if (!db.path || is_disabled || (only_compacts && !stamp.inode))
		return 0;
	if (is_behind && !b->is_whole)
		return FAIL(err, ERR_DATABASE, "the database %s is behind", db.path);
	bool was_open = db.handle;

	is_behind = write_batch(b, err) < 0;
	if (!is_behind) {
		disk_warning_clear(WARNING_WATCHES);
		return 0;
	}
	sql_abandon(&db);
	/* An open connection reports an I/O error as damage, so the next opening decides. */
	if (err->kind == ERR_DATABASE_DAMAGED &&
	    (!was_open || db_files_has_changed(db.path, &stamp) > 0))
		move_aside(NOTICE_REWRITTEN, err->message, "padi has written the watches anew");
	return -1;
}

int64_t watch_db_int(value *body, const char *key)
{
	int64_t number = value_int(body, key, 0);

	return number > 0 && number <= NUMBER_MAX ? number : 0;
}

/* Step to the next row whose first column is a MessagePack map, and unpack that into *body. */
static bool next_body(sqlite3_stmt *rows, msgpack_unpacked *body)
{
	while (sql_next(rows)) {
		struct scan scan = { .max_bytes = WIRE_REQUEST_MAX,
			             .max_values = WIRE_REQUEST_VALUES_MAX };
		struct bytes packed = sql_blob(rows, 0);

		if (packed.len && scan_next(&scan, packed, &packed.len) == 0 &&
		    msgpack_unpack_next(body, (const char *)packed.ptr, packed.len, NULL) > 0 &&
		    body->data.type == MSGPACK_OBJECT_MAP)
			return true;
	}
	return false;
}

static void load_rows(const struct watch_db_loader *loader)
{
	sqlite3_stmt *queues = sql_prepare(
	        &db, "SELECT body, number FROM queues WHERE number BETWEEN 1 AND 1 << 53", NULL);
	sqlite3_stmt *events = sql_prepare(&db,
	                                   "SELECT body, queue, seq, snapshot FROM events"
	                                   " WHERE seq <= (SELECT seq FROM counter) ORDER BY seq",
	                                   NULL);
	sqlite3_stmt *terminals = sql_prepare(&db, "SELECT body, id FROM terminals", NULL);
	AUTO(msgpack_unpacked_destroy) msgpack_unpacked body = { 0 };

	while (next_body(queues, &body))
		loader->queue(sqlite3_column_int64(queues, 1), &body.data);
	while (next_body(events, &body))
		loader->event(sqlite3_column_int64(events, 1), sqlite3_column_int64(events, 2),
		              sqlite3_column_int64(events, 3), &body.data);
	while (next_body(terminals, &body)) {
		const char *id = sql_text(terminals, 1);

		if (id && id_valid(bytes_of(id)))
			loader->terminal(id, &body.data);
	}
	sqlite3_finalize(queues);
	sqlite3_finalize(events);
	sqlite3_finalize(terminals);
}

/* Far fewer than one sequence number is used per millisecond, so the time exceeds them all. */
static int64_t beyond_any_seq(void)
{
	return clock_epoch_ms();
}

static int64_t load_counter(void)
{
	AUTO(sql_finalizep)
	sqlite3_stmt *row = sql_prepare(&db, "SELECT seq, boot_id FROM counter", NULL);

	if (!sql_next(row))
		return 0;
	int64_t seq = sqlite3_column_int64(row, 0);
	if (seq < 0 || seq > NUMBER_MAX)
		return beyond_any_seq();
	return streq_ptr(sql_text(row, 1), this_boot) ? seq : seq + REBOOT_SKIP;
}

/* The rows are read from a copy in memory, so that a full or read-only disk loses no watch. */
static int open_copy(struct error *err)
{
	struct db_files_stamp found = { 0 };
	int rc = safe_open_copy(&db, &watch_db_schema, err);

	if (rc == 0 && db_files_stamp(db.path, &found) == 0 && found.inode && !found.size)
		return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is empty", db.path);
	return rc > 0 && check_tables(err) < 0 ? -1 : rc;
}

int64_t watch_db_load(const struct watch_db_loader *loader)
{
	AUTO(freep) char *aside = xasprintf("%s/watch.db.damaged", state_root.machine);
	AUTO(freep) char *notice = damage_notice_path(NOTICE_WATCHES);
	struct error err;

	id_copy(this_boot, boot_id());
	db.path = xasprintf("%s/watch.db", state_root.machine);
	int rc = open_copy(&err);
	if (rc < 0 && err.kind == ERR_DATABASE) { /* an I/O error may be transient */
		sql_abandon(&db);
		rc = open_copy(&err);
	}
	bool was_lost = rc < 0 || access(aside, F_OK) == 0 || access(notice, F_OK) == 0;
	int64_t seq = rc > 0 ? load_counter() : was_lost ? beyond_any_seq() : 0;

	if (rc > 0) {
		load_rows(loader);
		db_files_stamp(db.path, &stamp);
	}
	sql_abandon(&db);
	if (rc < 0 && (err.kind != ERR_DATABASE_DAMAGED ||
	               move_aside(NOTICE_WATCHES, err.message,
	                          "The watches are lost, so open them again") < 0)) {
		disk_warning_set(
		        WARNING_WATCHES,
		        "%s. It is left as it is, and new watches last only as long as this "
		        "padi. Mend that, then run `kolu upgrade --force`",
		        err.message);
		is_disabled = true;
	}
	return seq;
}
