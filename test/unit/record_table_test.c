/* padi.db: records come back whole, and migrations lose nothing. Writes to the working folder. */
#include <sys/wait.h>
#include <unistd.h>

#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "proto/lib/file.h"
#include "test/unit/unit.h"

static struct record loaded;

static void load_only_record(const char *path)
{
	AUTO(records_free) struct records all = { 0 };
	struct error err;

	assert_true(record_table_read(path, &all, &err) > 0);
	assert_int_equal(all.count, 1);
	record_free(&loaded);
	loaded = record_dup(&all.items[0]);
}

static struct record sample(void)
{
	struct record r = {
		.name = xstrdup("it's; DROP TABLE terminals"),
		.launch = LAUNCH_RUN,
		.start_directory = xstrdup("/caf\xe9"),
		.created_at = 1700000000123,
		.life = { LIFE_EXITED,
		          .exited = { 42, 1700000000456, { EXIT_BY_SIGNAL, 9 }, true } },
		.saved = { NULL, 100, 30, UINT64_C(1) << 40, 7 },
	};

	id_new(r.id);
	r.pinned = true;
	r.agent = (struct saved_agent){ .kind = xstrdup("codex"), .process = { 7, 0, 8 } };
	strv_add(&r.agent.argv, "--flag");
	buf_add(&r.ui_state, "\x80", 1);
	strv_add(&r.argv, "");
	strv_add(&r.argv, "two words");
	return r;
}

static void save_sample(const char *path)
{
	AUTO(record_free) struct record r = sample();
	AUTO(sql_close) struct sql db = { .path = path };
	struct error err;

	unlink(path);
	assert_int_equal(safe_open(&db, &record_table_schema, &err), 0);
	assert_int_equal(record_table_save(&db, &r, &err), 0);
}

static void assert_holds_sample(const char *path)
{
	AUTO(record_free) struct record r = sample();

	load_only_record(path);
	assert_string_equal(loaded.name, r.name);
	assert_string_equal(loaded.start_directory, r.start_directory);
	assert_null(loaded.intent);
	assert_true(loaded.argv.count == 2 && !*loaded.argv.items[0] && !loaded.env.count);
	assert_true(loaded.launch == LAUNCH_RUN && loaded.created_at == r.created_at);
	assert_true(record_pid(&loaded) == 42 && loaded.life.exited.at == r.life.exited.at);
	assert_true(loaded.life.exited.exit_info.value == 9 && loaded.life.exited.acknowledged);
	assert_true(loaded.saved.cols == 100 && loaded.saved.offset == r.saved.offset);
	assert_true(loaded.pinned && loaded.ui_state.len == 1 && !loaded.agent.session_id);
	assert_true(streq(loaded.agent.kind, "codex") &&
	            strv_same(&loaded.agent.argv, &r.agent.argv));
	assert_int_equal(loaded.agent.process.start_ticks, 8);
}

TEST(a_record_comes_back_whole)
{
	save_sample("whole.db");
	assert_holds_sample("whole.db");
}

TEST(a_terminals_age_is_that_of_its_process_whatever_the_date_was)
{
	struct record r = { .launched_at = 5, .life.state = LIFE_ACTIVE };
	struct process_stat own;

	assert_int_equal(process_stat(getpid(), &own), 0);
	r.life.active.process = (struct process){ getpid(), 0, own.start_ticks };
	assert_in_range(record_age_ms(&r), 0, 300000);
	r.life.active.process.start_ticks -= (uint64_t)sysconf(_SC_CLK_TCK);
	assert_in_range(record_age_ms(&r), 1000, 301000);
}

/* The statements by which the release with version 2 created its database, and one row. */
static const char VERSION_2[] =
        "CREATE TABLE terminals ("
        " id TEXT PRIMARY KEY NOT NULL, name TEXT, intent TEXT, parent_id TEXT,"
        " launch INTEGER NOT NULL, argv BLOB, env BLOB, start_directory TEXT,"
        " created_at INTEGER NOT NULL,"
        " state INTEGER NOT NULL, pid INTEGER, start_ticks INTEGER, boot_id TEXT,"
        " ended_at INTEGER, ending_kind INTEGER, ending_value INTEGER, acknowledged INTEGER,"
        " saved_directory TEXT, saved_cols INTEGER, saved_rows INTEGER, saved_offset INTEGER,"
        " saved_activity_at INTEGER) WITHOUT ROWID;"
        "ALTER TABLE terminals ADD pinned INTEGER;"
        "ALTER TABLE terminals ADD interface BLOB;"
        "ALTER TABLE terminals ADD inherited BLOB;"
        "ALTER TABLE terminals ADD branch TEXT;"
        "ALTER TABLE terminals ADD command TEXT;"
        "ALTER TABLE terminals ADD launched_at INTEGER;"
        "ALTER TABLE terminals ADD agent_kind TEXT;"
        "ALTER TABLE terminals ADD agent_session TEXT;"
        "ALTER TABLE terminals ADD agent_directory TEXT;"
        "ALTER TABLE terminals ADD agent_argv BLOB;"
        "ALTER TABLE terminals ADD agent_env BLOB;"
        "ALTER TABLE terminals ADD agent_pid INTEGER;"
        "ALTER TABLE terminals ADD agent_start_ticks INTEGER;"
        "ALTER TABLE terminals ADD last_agent_command TEXT;"
        "ALTER TABLE terminals ADD notice TEXT;"
        "PRAGMA user_version = 2;"
        "INSERT INTO terminals (id, name, launch, argv, created_at, state, pid, ended_at) VALUES"
        " ('00000000-0000-4000-8000-000000000000', 'old', 0, x'6c7300', 5, 2, 42, 6)";

static char *describe_columns(const char *path)
{
	AUTO(sql_close) struct sql db = { .path = path };
	struct error err;

	assert_int_equal(safe_open(&db, &record_table_schema, &err), 0);
	AUTO(sql_finalizep)
	sqlite3_stmt *row = sql_prepare(
	        &db,
	        "SELECT group_concat(json_array(name, type, \"notnull\", dflt_value, pk))"
	        " FROM pragma_table_info('terminals')",
	        NULL);

	assert_true(sql_next(row));
	return xstrdup(sql_text(row, 0));
}

TEST(version_2_migrates_to_the_schema_of_a_new_database)
{
	struct sql db = { .path = "released.db" };
	struct error err;

	unlink(db.path);
	assert_int_equal(sql_open(&db, db.path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, &err),
	                 0);
	assert_int_equal(sql_exec(&db, VERSION_2, &err), 0);
	sql_close(&db);
	save_sample("new.db");
	AUTO(freep) char *migrated = describe_columns(db.path), *new = describe_columns("new.db");

	assert_string_equal(migrated, new);
	load_only_record(db.path);
	assert_string_equal(loaded.name, "old");
	assert_string_equal(loaded.argv.items[0], "ls");
	assert_true(loaded.life.state == LIFE_PARKED && loaded.life.parked.at == 6);
	assert_int_equal(record_ending(&loaded).kind, EXIT_NONE);
}

/* This build's schema, and one more step. */
static struct sql_schema schema_with(const char *step)
{
	static const char *steps[64];
	int next = record_table_schema.version + 1;

	memcpy(steps, record_table_schema.migrations, (size_t)next * sizeof *steps);
	steps[next] = step;
	return (struct sql_schema){ steps, next };
}

TEST(a_trial_writes_nothing_and_a_migration_keeps_a_copy_for_the_old_build)
{
	struct sql_schema next = schema_with("ALTER TABLE terminals ADD COLUMN colour TEXT");
	AUTO(freep) char *copy = xasprintf("old.db.v%d", record_table_schema.version);
	AUTO(buf_free) struct buf before = { 0 }, after = { 0 };
	struct error err;
	struct sql db = { .path = "old.db" };

	save_sample("old.db");
	file_read("old.db", MIB, &before);
	assert_int_equal(safe_open_check("old.db", &next, &err), 0);
	file_read("old.db", MIB, &after);
	assert_true(before.len && bytes_equal(buf_bytes(&before), buf_bytes(&after)));

	assert_int_equal(safe_open(&db, &next, &err), 0);
	assert_int_equal(sql_exec(&db, "UPDATE terminals SET colour = name", &err), 0);
	assert_int_equal(sqlite3_changes(db.handle), 1);
	sql_close(&db);
	assert_int_equal(safe_open(&db, &record_table_schema, &err), -1);
	assert_string_equal(error_kind_name(err.kind), "database-newer");
	assert_holds_sample(copy);
}

TEST(a_migration_that_fails_halfway_changes_nothing)
{
	struct sql_schema next = schema_with("DELETE FROM terminals; SELECT no_such_function()");
	struct error err;
	struct sql db = { .path = "kept.db" };

	save_sample("kept.db");
	assert_int_equal(safe_open_check("kept.db", &next, &err), -1);
	assert_int_equal(safe_open(&db, &next, &err), -1);
	assert_holds_sample("kept.db");
}

static int write_and_compact(const char *path)
{
	struct error err;
	struct sql db = { .path = path };
	int rc = safe_open(&db, &record_table_schema, &err);

	for (int i = 0; rc == 0 && i < 150; i++)
		rc = sql_exec(&db, "UPDATE terminals SET intent = random()", &err) ||
		     sql_compact(&db, &err);
	return rc;
}

TEST(a_trial_passes_while_the_running_build_compacts_the_file)
{
	struct error err, failure = { 0 };
	int status;

	save_sample("busy.db");
	pid_t writer = fork();
	if (!writer)
		_exit(write_and_compact("busy.db") != 0);
	while (waitpid(writer, &status, WNOHANG) == 0)
		if (safe_open_check("busy.db", &record_table_schema, &err) < 0)
			failure = err;
	assert_int_equal(status, 0);
	assert_string_equal(failure.message, "");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_comes_back_whole),
		cmocka_unit_test(a_terminals_age_is_that_of_its_process_whatever_the_date_was),
		cmocka_unit_test(version_2_migrates_to_the_schema_of_a_new_database),
		cmocka_unit_test(
		        a_trial_writes_nothing_and_a_migration_keeps_a_copy_for_the_old_build),
		cmocka_unit_test(a_migration_that_fails_halfway_changes_nothing),
		cmocka_unit_test(a_trial_passes_while_the_running_build_compacts_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
