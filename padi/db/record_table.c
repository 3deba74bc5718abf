#include "padi/db/record_table.h"

#include "padi/db/safe_open.h"

static const char *const MIGRATIONS[] = {
	[2] = "CREATE TABLE terminals ("
	      " id TEXT PRIMARY KEY NOT NULL, name TEXT, intent TEXT, parent_id TEXT,"
	      " launch INTEGER NOT NULL, argv BLOB, env BLOB, start_directory TEXT,"
	      " created_at INTEGER NOT NULL,"
	      " state INTEGER NOT NULL, pid INTEGER, start_ticks INTEGER, boot_id TEXT,"
	      " ended_at INTEGER, ending_kind INTEGER, ending_value INTEGER, acknowledged INTEGER,"
	      " saved_directory TEXT, saved_cols INTEGER, saved_rows INTEGER, saved_offset INTEGER,"
	      " saved_activity_at INTEGER, pinned INTEGER, interface BLOB, inherited BLOB,"
	      " branch TEXT, command TEXT, launched_at INTEGER, agent_kind TEXT,"
	      " agent_session TEXT, agent_directory TEXT, agent_argv BLOB, agent_env BLOB,"
	      " agent_pid INTEGER, agent_start_ticks INTEGER, last_agent_command TEXT,"
	      " notice TEXT) WITHOUT ROWID",
	/* The values in the column env move to files later, when the rows are saved again. */
	[3] = "ALTER TABLE terminals ADD agent_launcher BLOB;"
	      "ALTER TABLE terminals ADD has_tmux INTEGER;"
	      "ALTER TABLE terminals ADD program BLOB;"
	      "ALTER TABLE terminals ADD restart_command TEXT;"
	      "ALTER TABLE terminals ADD restart_is_root INTEGER",
};
const struct sql_schema record_table_schema = { MIGRATIONS, COUNT(MIGRATIONS) - 1 };

/* The columns that hold one field of struct record unchanged: X(column, type, field). To store a
 * new field, add it here and in a new migration. */
/* clang-format off */
#define PLAIN_COLUMNS(X) \
	X(NAME, text, name) \
	X(INTENT, text, intent) \
	X(PARENT_ID, text, parent_id) \
	X(PINNED, int, pinned) \
	X(CREATED_AT, int, created_at) \
	X(LAUNCH, int, launch) \
	X(HAS_TMUX, int, has_tmux) \
	X(ARGV, strv, argv) \
	X(START_DIRECTORY, text, start_directory) \
	X(BRANCH, text, branch) \
	X(COMMAND, text, command) \
	X(LAUNCHED_AT, int, launched_at) \
	X(RESTART_COMMAND, text, restart.command) \
	X(RESTART_IS_ROOT, int, restart.is_root) \
	X(SAVED_DIRECTORY, text, saved.directory) \
	X(SAVED_COLS, int, saved.cols) \
	X(SAVED_ROWS, int, saved.rows) \
	X(SAVED_ACTIVITY_AT, int, saved.last_activity_at) \
	X(AGENT_KIND, text, agent.kind) \
	X(AGENT_SESSION, text, agent.session_id) \
	X(AGENT_DIRECTORY, text, agent.directory) \
	X(AGENT_ARGV, strv, agent.argv) \
	X(AGENT_ENV, strv, agent.env) \
	X(LAST_AGENT_COMMAND, text, last_agent_command) \
	X(NOTICE, text, notice)
/* With those that get_record and record_table_save convert by hand: all but ID. */
#define COLUMNS(X) PLAIN_COLUMNS(X) \
	X(INTERFACE) X(ENV) X(INHERITED) X(STATE) X(PID) X(START_TICKS) X(BOOT_ID) X(ENDED_AT) \
	X(ENDING_KIND) X(ENDING_VALUE) X(ACKNOWLEDGED) X(SAVED_OFFSET) X(AGENT_PID) \
	X(AGENT_START_TICKS) X(AGENT_LAUNCHER) X(PROGRAM)
/* clang-format on */
#define AS_ENUM(column, ...) , column
#define AS_NAME(column, ...) ", " #column
#define AS_PARAMETER(column, ...) ", ?"
#define AS_GET(column, type, field) r.field = get_##type(row, column);
#define AS_PUT(column, type, field) put_##type(row, column, r->field);

enum record_column { ID COLUMNS(AS_ENUM) };
static const char SELECT[] = "SELECT ID" COLUMNS(AS_NAME) " FROM terminals";
static const char REPLACE[] =
        "REPLACE INTO terminals (ID" COLUMNS(AS_NAME) ") VALUES (?" COLUMNS(AS_PARAMETER) ")";

/* Stored in AGENT_START_TICKS, with an AGENT_PID of 0. Older builds ignore it. */
enum { AGENT_IS_DEFERRED = 1 };

static int64_t get_int(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

static char *get_text(sqlite3_stmt *row, int column)
{
	return xstrdup(sql_text(row, column));
}

static void get_id(sqlite3_stmt *row, int column, char id[static ID_SIZE])
{
	const char *text = sql_text(row, column);

	id_copy(id, text ? text : "");
}

/* A list is stored as a blob, with a NUL after each string. */
static struct strv get_strv(sqlite3_stmt *row, int column)
{
	struct bytes blob = sql_blob(row, column);
	const char *text = (const char *)blob.ptr;
	struct strv list = { 0 };

	for (size_t at = 0; at < blob.len; at += strnlen(text + at, blob.len - at) + 1)
		strv_take(&list, xstrndup(text + at, blob.len - at));
	return list;
}

static void put_int(sqlite3_stmt *row, int column, int64_t number)
{
	sqlite3_bind_int64(row, column + 1, number);
}

static void put_text(sqlite3_stmt *row, int column, const char *text)
{
	sqlite3_bind_text(row, column + 1, text, -1, SQLITE_STATIC);
}

static void put_strv(sqlite3_stmt *row, int column, struct strv list)
{
	struct buf blob = { 0 };

	for (size_t i = 0; i < list.count; i++)
		buf_add(&blob, list.items[i], strlen(list.items[i]) + 1);
	sqlite3_bind_blob64(row, column + 1, blob.ptr, blob.len, free);
}

/* The values of --env are left out, also from the inherited variables: PATH may be in both. */
static void put_variables(sqlite3_stmt *row, const struct record *r)
{
	AUTO(strv_free) struct strv names = strv_copy(&r->lost_env), inherited = { 0 };

	for (size_t i = 0; i < r->env.count; i++)
		strv_take(&names, env_name_dup(r->env.items[i]));
	for (size_t i = 0; i < r->inherited.count; i++) {
		AUTO(freep) char *name = env_name_dup(r->inherited.items[i]);

		if (!env_get(&r->env, name))
			strv_add(&inherited, r->inherited.items[i]);
	}
	put_strv(row, ENV, names);
	put_strv(row, INHERITED, inherited);
}

static struct life get_life(sqlite3_stmt *row)
{
	struct life life = { .state = (enum life_state)get_int(row, STATE) };
	int32_t pid = (int32_t)get_int(row, PID);
	struct exit_info exit_info = { (uint32_t)get_int(row, ENDING_KIND),
		                       (int32_t)get_int(row, ENDING_VALUE) };

	switch (life.state) {
	case LIFE_STARTING:
		break;
	case LIFE_ACTIVE:
		life.active.process =
		        (struct process){ pid, 0, (uint64_t)get_int(row, START_TICKS) };
		get_id(row, BOOT_ID, life.active.boot_id);
		break;
	case LIFE_PARKED:
		life.parked.pid = pid;
		life.parked.at = get_int(row, ENDED_AT);
		life.parked.exit_info = exit_info;
		life.parked.was_asked = get_int(row, ACKNOWLEDGED);
		break;
	case LIFE_SLEEPING:
		life.sleeping.pid = pid;
		life.sleeping.at = get_int(row, ENDED_AT);
		break;
	case LIFE_EXITED:
		life.exited.pid = pid;
		life.exited.at = get_int(row, ENDED_AT);
		life.exited.exit_info = exit_info;
		life.exited.acknowledged = get_int(row, ACKNOWLEDGED);
		break;
	}
	return life;
}

static void put_life(sqlite3_stmt *row, const struct life *life)
{
	put_int(row, STATE, life->state);
	switch (life->state) {
	case LIFE_STARTING:
		break;
	case LIFE_ACTIVE:
		put_int(row, START_TICKS, (int64_t)life->active.process.start_ticks);
		put_text(row, BOOT_ID, life->active.boot_id);
		break;
	case LIFE_PARKED:
		put_int(row, ENDED_AT, life->parked.at);
		put_int(row, ACKNOWLEDGED, life->parked.was_asked);
		break;
	case LIFE_SLEEPING:
		put_int(row, ENDED_AT, life->sleeping.at);
		break;
	case LIFE_EXITED:
		put_int(row, ENDED_AT, life->exited.at);
		put_int(row, ACKNOWLEDGED, life->exited.acknowledged);
		break;
	}
}

static struct record get_record(sqlite3_stmt *row)
{
	AUTO(strv_free) struct strv env = get_strv(row, ENV);
	AUTO(strv_free) struct strv launcher = get_strv(row, AGENT_LAUNCHER);
	AUTO(strv_free) struct strv program = get_strv(row, PROGRAM);
	struct bytes ui_state = sql_blob(row, INTERFACE);
	struct record r = { .inherited = get_strv(row, INHERITED),
		            .life = get_life(row),
		            .saved.offset = (uint64_t)get_int(row, SAVED_OFFSET),
		            .program = saved_program_decode(&program),
		            .agent.launcher = launcher_decode(&launcher),
		            .agent.process.pid = (int32_t)get_int(row, AGENT_PID) };

	get_id(row, ID, r.id);
	PLAIN_COLUMNS(AS_GET)
	buf_add(&r.ui_state, ui_state.ptr, ui_state.len);
	for (size_t i = 0; i < env.count; i++)
		strv_add(strchr(env.items[i], '=') ? &r.env : &r.lost_env, env.items[i]);
	if (r.agent.process.pid)
		r.agent.process.start_ticks = (uint64_t)get_int(row, AGENT_START_TICKS);
	else if (r.agent.directory)
		r.agent.is_deferred = get_int(row, AGENT_START_TICKS) == AGENT_IS_DEFERRED;
	return r;
}

int record_table_save(const struct sql *db, const struct record *r, struct error *err)
{
	AUTO(strv_free) struct strv launcher = launcher_encode(&r->agent.launcher);
	AUTO(strv_free) struct strv program = saved_program_encode(&r->program);
	sqlite3_stmt *row = sql_prepare(db, REPLACE, WORDS(r->id));

	if (!row)
		return sql_fail(db, err);
	PLAIN_COLUMNS(AS_PUT)
	sqlite3_bind_blob64(row, INTERFACE + 1, r->ui_state.ptr, r->ui_state.len, SQLITE_STATIC);
	put_variables(row, r);
	put_life(row, &r->life);
	put_int(row, PID, record_pid(r));
	put_int(row, ENDING_KIND, record_ending(r).kind);
	put_int(row, ENDING_VALUE, record_ending(r).value);
	put_int(row, SAVED_OFFSET, (int64_t)r->saved.offset);
	put_strv(row, AGENT_LAUNCHER, launcher);
	put_strv(row, PROGRAM, program);
	put_int(row, AGENT_PID, r->agent.process.pid);
	put_int(row, AGENT_START_TICKS,
	        r->agent.is_deferred ? AGENT_IS_DEFERRED : (int64_t)r->agent.process.start_ticks);
	return sql_run(db, row, err);
}

int record_table_delete(const struct sql *db, const char *id, struct error *err)
{
	return sql_run(db, sql_prepare(db, "DELETE FROM terminals WHERE id = ?", WORDS(id)), err);
}

int record_table_replace(const struct sql *db, const struct records *old, const struct records *new,
                         struct error *err)
{
	int rc = sql_begin(db, err);

	for (size_t i = 0; rc == 0 && i < old->count; i++)
		rc = record_table_delete(db, old->items[i].id, err);
	for (size_t i = 0; rc == 0 && i < new->count; i++)
		rc = record_table_save(db, &new->items[i], err);
	return sql_end(db, rc, err);
}

int record_table_read(const char *path, struct records *out, struct error *err)
{
	AUTO(sql_close) struct sql copy = { .path = path };
	int version = safe_open_copy(&copy, &record_table_schema, err);

	if (version < 0 || sql_check_tables(&copy, SELECT, err) < 0)
		return -1;
	sqlite3_stmt *rows = sql_prepare(&copy, SELECT, NULL);
	while (sql_next(rows)) {
		AUTO(record_free) struct record r = get_record(rows);

		/* An invalid row is skipped, and stays in the file. */
		if (id_valid(bytes_of(r.id)) && r.life.state <= LIFE_SLEEPING &&
		    r.launch <= LAUNCH_PANE)
			records_take(out, &r);
	}
	if (sql_finish(&copy, rows, err) == 0)
		return version;
	records_free(out);
	return -1;
}

int record_table_serialize(const struct records *records, struct buf *image, struct error *err)
{
	AUTO(sql_close) struct sql db = { .path = "in memory" };

	if (sql_open(&db, ":memory:", SQLITE_OPEN_READWRITE, err) < 0 ||
	    sql_migrate(&db, &record_table_schema, 0, err) < 0 ||
	    record_table_replace(&db, &(struct records){ 0 }, records, err) < 0)
		return -1;
	return sql_serialize(&db, image, err);
}

static int remove_env_values(const struct sql *db, const struct record *r, struct error *err)
{
	AUTO(freep)
	char *update = xasprintf("UPDATE terminals SET env = ?%d, inherited = ?%d WHERE id = ?1",
	                         ENV + 1, INHERITED + 1);
	sqlite3_stmt *row = sql_prepare(db, update, WORDS(r->id));

	if (row)
		put_variables(row, r);
	return sql_run(db, row, err);
}

int record_table_serialize_without(const char *path, int version, const struct records *kept,
                                   const struct records *removed, struct buf *image,
                                   struct error *err)
{
	static const char REPARENT[] =
	        "CREATE TEMP TRIGGER reparent AFTER DELETE ON terminals BEGIN"
	        " UPDATE terminals SET parent_id = old.parent_id WHERE parent_id = old.id; END";
	AUTO(sql_close) struct sql copy = { .path = path };

	if (safe_open_copy(&copy, &(struct sql_schema){ MIGRATIONS, version }, err) < 0 ||
	    sql_exec(&copy, REPARENT, err) < 0 ||
	    record_table_replace(&copy, removed, &(struct records){ 0 }, err) < 0)
		return -1;
	for (size_t i = 0; i < kept->count; i++)
		if (kept->items[i].env.count && remove_env_values(&copy, &kept->items[i], err) < 0)
			return -1;
	return sql_serialize(&copy, image, err);
}
