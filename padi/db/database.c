#include "padi/db/database.h"

#include "padi/db/schema.h"

/* One list serves the enum and both statements, so that they cannot disagree. */
/* clang-format off */
#define AFTER_ID(X) \
	X(NAME) X(INTENT) X(PARENT_ID) X(LAUNCH) X(ARGV) X(ENV) X(START_DIRECTORY) X(CREATED_AT) \
	X(STATE) X(PID) X(START_TICKS) X(BOOT_ID) X(ENDED_AT) X(ENDING_KIND) X(ENDING_VALUE) \
	X(ACKNOWLEDGED) X(SAVED_DIRECTORY) X(SAVED_COLS) X(SAVED_ROWS) X(SAVED_OFFSET) \
	X(SAVED_ACTIVITY_AT) X(PINNED) X(INTERFACE) X(INHERITED) X(BRANCH) X(COMMAND) \
	X(LAUNCHED_AT) X(AGENT_KIND) X(AGENT_SESSION) X(AGENT_DIRECTORY) X(AGENT_ARGV) \
	X(AGENT_ENV) X(AGENT_PID) X(AGENT_START_TICKS) X(LAST_AGENT_COMMAND) X(NOTICE) \
	X(AGENT_LAUNCHER)
/* clang-format on */
#define AS_ENUM(column) , column
#define AS_NAME(column) ", " #column
#define AS_PLACE(column) ", ?"
#define COLUMNS "ID" AFTER_ID(AS_NAME)
#define PLACES "?" AFTER_ID(AS_PLACE)
#define DELETE_ROW "DELETE FROM terminals WHERE id = ?"

/* In the start time of an agent that has no pid. Builds that do not know this ignore it. */
enum { AGENT_IS_DEFERRED = 1 };

enum column { ID AFTER_ID(AS_ENUM) };

struct database {
	char *path;
	sqlite3 *sqlite;
	sqlite3_stmt *save, *delete;
};

static int64_t get_int(sqlite3_stmt *row, enum column column)
{
	return sqlite3_column_int64(row, (int)column);
}

static char *get_text(sqlite3_stmt *row, enum column column)
{
	return xstrdup((const char *)sqlite3_column_text(row, (int)column));
}

static void get_id(sqlite3_stmt *row, enum column column, char id[static ID_SIZE])
{
	AUTO(freep) char *text = get_text(row, column);

	id_copy(id, text ? text : "");
}

/* Each string is followed by a NUL. */
static struct strv get_strings(sqlite3_stmt *row, enum column column)
{
	const char *blob = sqlite3_column_blob(row, (int)column);
	size_t len = (size_t)sqlite3_column_bytes(row, (int)column);
	struct strv strings = { 0 };

	for (size_t at = 0; at < len; at += strnlen(blob + at, len - at) + 1)
		strv_take(&strings, xstrndup(blob + at, len - at));
	return strings;
}

static void put_int(sqlite3_stmt *row, enum column column, int64_t number)
{
	sqlite3_bind_int64(row, (int)column + 1, number);
}

static void put_text(sqlite3_stmt *row, enum column column, const char *text)
{
	sqlite3_bind_text(row, (int)column + 1, text, -1, SQLITE_STATIC);
}

static void put_strings(sqlite3_stmt *row, enum column column, const struct strv *strings)
{
	struct buf blob = { 0 };

	for (size_t i = 0; i < strings->count; i++)
		buf_add(&blob, strings->items[i], strlen(strings->items[i]) + 1);
	sqlite3_bind_blob64(row, (int)column + 1, blob.ptr, blob.len, free);
}

static char *variable_name(const char *assignment)
{
	return xstrndup(assignment, strcspn(assignment, "="));
}

static void get_env(sqlite3_stmt *row, struct record *r)
{
	AUTO(strv_free) struct strv stored = get_strings(row, ENV);

	for (size_t i = 0; i < stored.count; i++)
		strv_add(strchr(stored.items[i], '=') ? &r->env : &r->lost_env, stored.items[i]);
}

/* Leaves out the values of --env, which may be among the inherited ones too, as PATH is. */
static void put_variables(sqlite3_stmt *row, const struct record *r)
{
	AUTO(strv_free) struct strv names = strv_copy(&r->lost_env), inherited = { 0 };

	for (size_t i = 0; i < r->env.count; i++)
		strv_take(&names, variable_name(r->env.items[i]));
	for (size_t i = 0; i < r->inherited.count; i++) {
		AUTO(freep) char *name = variable_name(r->inherited.items[i]);

		if (!env_get(&r->env, name))
			strv_add(&inherited, r->inherited.items[i]);
	}
	put_strings(row, ENV, &names);
	put_strings(row, INHERITED, &inherited);
}

static struct life get_life(sqlite3_stmt *row)
{
	struct life life = { .state = (enum life_state)get_int(row, STATE) };
	int32_t pid = (int32_t)get_int(row, PID);
	struct ending ending = { (uint32_t)get_int(row, ENDING_KIND),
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
		life.parked.ending = ending;
		life.parked.was_asked = get_int(row, ACKNOWLEDGED);
		break;
	case LIFE_SLEEPING:
		life.sleeping.pid = pid;
		life.sleeping.at = get_int(row, ENDED_AT);
		break;
	case LIFE_EXITED:
		life.exited.pid = pid;
		life.exited.at = get_int(row, ENDED_AT);
		life.exited.ending = ending;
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
	struct record r = {
		.name = get_text(row, NAME),
		.intent = get_text(row, INTENT),
		.parent_id = get_text(row, PARENT_ID),
		.launch = (enum launch_kind)get_int(row, LAUNCH),
		.argv = get_strings(row, ARGV),
		.start_directory = get_text(row, START_DIRECTORY),
		.created_at = get_int(row, CREATED_AT),
		.life = get_life(row),
		.saved.directory = get_text(row, SAVED_DIRECTORY),
		.saved.cols = (unsigned)get_int(row, SAVED_COLS),
		.saved.rows = (unsigned)get_int(row, SAVED_ROWS),
		.saved.offset = (uint64_t)get_int(row, SAVED_OFFSET),
		.saved.last_activity_at = get_int(row, SAVED_ACTIVITY_AT),
		.pinned = get_int(row, PINNED),
		.inherited = get_strings(row, INHERITED),
		.branch = get_text(row, BRANCH),
		.command = get_text(row, COMMAND),
		.launched_at = get_int(row, LAUNCHED_AT),
		.agent.kind = get_text(row, AGENT_KIND),
		.agent.session_id = get_text(row, AGENT_SESSION),
		.agent.directory = get_text(row, AGENT_DIRECTORY),
		.agent.argv = get_strings(row, AGENT_ARGV),
		.agent.env = get_strings(row, AGENT_ENV),
		.agent.process.pid = (int32_t)get_int(row, AGENT_PID),
		.agent.process.start_ticks = (uint64_t)get_int(row, AGENT_START_TICKS),
		.last_agent_command = get_text(row, LAST_AGENT_COMMAND),
		.notice = get_text(row, NOTICE),
	};
	const void *interface = sqlite3_column_blob(row, INTERFACE);
	AUTO(strv_free) struct strv launcher = get_strings(row, AGENT_LAUNCHER);

	r.agent.launcher = launcher_decode(&launcher);
	buf_add(&r.interface, interface, (size_t)sqlite3_column_bytes(row, INTERFACE));
	get_id(row, ID, r.id);
	get_env(row, &r);
	if (!r.agent.process.pid) {
		r.agent.is_deferred =
		        r.agent.directory && r.agent.process.start_ticks == AGENT_IS_DEFERRED;
		r.agent.process.start_ticks = 0;
	}
	return r;
}

static int run(struct database *db, sqlite3_stmt *statement, struct error *err)
{
	int rc =
	        sqlite3_step(statement) == SQLITE_DONE ? 0 : schema_fail(db->sqlite, db->path, err);

	sqlite3_reset(statement);
	sqlite3_clear_bindings(statement);
	return rc;
}

int database_save(struct database *db, const struct record *r, struct error *err)
{
	AUTO(strv_free) struct strv launcher = launcher_encode(&r->agent.launcher);
	sqlite3_stmt *row = db->save;

	put_text(row, ID, r->id);
	put_text(row, NAME, r->name);
	put_text(row, INTENT, r->intent);
	put_text(row, PARENT_ID, r->parent_id);
	put_int(row, LAUNCH, r->launch);
	put_strings(row, ARGV, &r->argv);
	put_variables(row, r);
	put_text(row, START_DIRECTORY, r->start_directory);
	put_int(row, CREATED_AT, r->created_at);
	put_int(row, PID, record_pid(r));
	put_life(row, &r->life);
	put_text(row, SAVED_DIRECTORY, r->saved.directory);
	put_int(row, SAVED_COLS, r->saved.cols);
	put_int(row, SAVED_ROWS, r->saved.rows);
	put_int(row, SAVED_OFFSET, (int64_t)r->saved.offset);
	put_int(row, SAVED_ACTIVITY_AT, r->saved.last_activity_at);
	put_int(row, ENDING_KIND, record_ending(r).kind);
	put_int(row, ENDING_VALUE, record_ending(r).value);
	put_int(row, PINNED, r->pinned);
	sqlite3_bind_blob64(row, INTERFACE + 1, r->interface.ptr, r->interface.len, SQLITE_STATIC);
	put_text(row, BRANCH, r->branch);
	put_text(row, COMMAND, r->command);
	put_int(row, LAUNCHED_AT, r->launched_at);
	put_text(row, AGENT_KIND, r->agent.kind);
	put_text(row, AGENT_SESSION, r->agent.session_id);
	put_text(row, AGENT_DIRECTORY, r->agent.directory);
	put_strings(row, AGENT_ARGV, &r->agent.argv);
	put_strings(row, AGENT_ENV, &r->agent.env);
	put_strings(row, AGENT_LAUNCHER, &launcher);
	put_int(row, AGENT_PID, r->agent.process.pid);
	put_int(row, AGENT_START_TICKS,
	        r->agent.is_deferred ? AGENT_IS_DEFERRED : (int64_t)r->agent.process.start_ticks);
	put_text(row, LAST_AGENT_COMMAND, r->last_agent_command);
	put_text(row, NOTICE, r->notice);
	return run(db, row, err);
}

int database_delete(struct database *db, const char *id, struct error *err)
{
	put_text(db->delete, ID, id);
	return run(db, db->delete, err);
}

bool database_lacks(struct database *db, const char *id)
{
	char *sql = sqlite3_mprintf("SELECT count(*) FROM terminals WHERE id = %Q", id);
	int count = schema_number(db->sqlite, sql);

	sqlite3_free(sql);
	return count == 0;
}

int database_list_adopted(struct database *db, struct strv *ids, struct error *err)
{
	sqlite3_stmt *rows = NULL;

	if (sqlite3_prepare_v2(db->sqlite, "SELECT id FROM terminals WHERE launch = ?", -1, &rows,
	                       NULL))
		return schema_fail(db->sqlite, db->path, err);
	sqlite3_bind_int(rows, 1, LAUNCH_ADOPTED);
	while (sqlite3_step(rows) == SQLITE_ROW)
		strv_take(ids, get_text(rows, ID));
	return sqlite3_finalize(rows) ? schema_fail(db->sqlite, db->path, err) : 0;
}

int database_sync(struct database *db, struct error *err)
{
	return schema_sync(db->sqlite, err);
}

int database_compact(struct database *db, struct error *err)
{
	return schema_compact(db->sqlite, db->path, err);
}

static int execute(struct database *db, const char *sql, struct error *err)
{
	return sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL)
	               ? schema_fail(db->sqlite, db->path, err)
	               : 0;
}

int database_replace(struct database *db, const struct records *old, const struct records *new,
                     struct error *err)
{
	int rc = execute(db, "BEGIN IMMEDIATE", err);

	for (size_t i = 0; rc == 0 && i < old->count; i++)
		rc = database_delete(db, old->items[i].id, err);
	for (size_t i = 0; rc == 0 && i < new->count; i++)
		rc = database_save(db, &new->items[i], err);
	if (rc == 0)
		rc = execute(db, "COMMIT", err);
	if (rc < 0)
		execute(db, "ROLLBACK", &(struct error){ 0 });
	return rc;
}

/* A statement that SQLite cannot make sense of means that the tables are not ours. */
static int prepare(struct database *db, const char *sql, sqlite3_stmt **out, struct error *err)
{
	int code = sqlite3_prepare_v2(db->sqlite, sql, -1, out, NULL);

	if (code == SQLITE_ERROR)
		return FAIL(err, ERR_DATABASE_DAMAGED, "the database %s is damaged (%s)", db->path,
		            sqlite3_errmsg(db->sqlite));
	return code == SQLITE_OK ? 0 : schema_fail(db->sqlite, db->path, err);
}

static int prepare_writes(struct database *db, struct error *err)
{
	if (prepare(db, "REPLACE INTO terminals (" COLUMNS ") VALUES (" PLACES ")", &db->save,
	            err) < 0)
		return -1;
	return prepare(db, DELETE_ROW, &db->delete, err);
}

static int load(struct database *db, struct records *out, struct error *err)
{
	sqlite3_stmt *rows = NULL;

	if (prepare(db, "SELECT " COLUMNS " FROM terminals", &rows, err) < 0)
		return -1;
	while (sqlite3_step(rows) == SQLITE_ROW) {
		AUTO(record_free) struct record r = get_record(rows);

		/* A row that makes no sense is left where it is. */
		if (id_valid(bytes_of(r.id)) && r.life.state <= LIFE_SLEEPING &&
		    r.launch <= LAUNCH_WOKEN_RUN)
			records_take(out, &r);
	}
	if (sqlite3_finalize(rows) == SQLITE_OK)
		return 0;
	records_free(out);
	return schema_fail(db->sqlite, db->path, err);
}

static struct database *database_new(const char *path)
{
	struct database *db = xcalloc(1, sizeof *db);

	db->path = xstrdup(path);
	return db;
}

struct database *database_open(const char *path, void (*found)(struct record *r), struct error *err)
{
	AUTO(records_free) struct records records = { 0 };
	struct database *db = database_new(path);

	if (schema_open(path, &padi_schema, &db->sqlite, err) < 0 || prepare_writes(db, err) < 0 ||
	    (found && load(db, &records, err) < 0)) {
		database_abandon(db);
		return NULL;
	}
	for (size_t i = 0; found && i < records.count; i++)
		found(&records.items[i]);
	return db;
}

int database_read(const char *path, struct records *out, struct error *err)
{
	struct database *db = database_new(path);
	int rc = schema_read(path, &padi_schema, &db->sqlite, err);

	if (rc > 0 && load(db, out, err) < 0)
		rc = -1;
	database_close(db);
	return rc;
}

int database_serialize(const struct records *records, struct buf *image, struct error *err)
{
	struct database *db = database_new("in memory");
	int rc = -1;

	if (schema_read(NULL, &padi_schema, &db->sqlite, err) == 0 && prepare_writes(db, err) == 0)
		rc = database_replace(db, &(struct records){ 0 }, records, err);
	if (rc == 0)
		rc = schema_serialize(db->sqlite, image, err);
	database_close(db);
	return rc;
}

/* Only columns that every version has since the second. The numbers are those of put_variables. */
static int prepare_edits(struct database *db, struct error *err)
{
	AUTO(freep)
	char *save = xasprintf("UPDATE terminals SET env = ?%d, inherited = ?%d WHERE id = ?%d",
	                       ENV + 1, INHERITED + 1, ID + 1);

	if (execute(db,
	            "CREATE TEMP TRIGGER pass_children AFTER DELETE ON terminals BEGIN"
	            " UPDATE terminals SET parent_id = old.parent_id WHERE parent_id = old.id; END",
	            err) < 0 ||
	    prepare(db, save, &db->save, err) < 0)
		return -1;
	return prepare(db, DELETE_ROW, &db->delete, err);
}

int database_serialize_without(const char *path, int version, const struct records *kept,
                               const struct records *removed, struct buf *image, struct error *err)
{
	struct schema as_it_is = { padi_schema.steps, MAX(version, 2) };
	struct database *db = database_new(path);
	int rc = schema_read(path, &as_it_is, &db->sqlite, err) < 0 ? -1 : prepare_edits(db, err);

	for (size_t i = 0; rc == 0 && i < removed->count; i++)
		rc = database_delete(db, removed->items[i].id, err);
	for (size_t i = 0; rc == 0 && i < kept->count; i++) {
		if (!kept->items[i].env.count)
			continue;
		put_text(db->save, ID, kept->items[i].id);
		put_variables(db->save, &kept->items[i]);
		rc = run(db, db->save, err);
	}
	if (rc == 0)
		rc = schema_serialize(db->sqlite, image, err);
	database_close(db);
	return rc;
}

static void close_with(struct database *db, void (*close_sqlite)(sqlite3 **))
{
	if (!db)
		return;
	sqlite3_finalize(db->save);
	sqlite3_finalize(db->delete);
	close_sqlite(&db->sqlite);
	free(db->path);
	free(db);
}

void database_close(struct database *db)
{
	close_with(db, schema_close);
}

void database_abandon(struct database *db)
{
	close_with(db, schema_abandon);
}
