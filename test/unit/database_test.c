/* The database: records come back whole, and migrations lose nothing. Writes to the working folder.
 */
#include <sys/wait.h>
#include <unistd.h>

#include "padi/db/database.h"
#include "padi/db/schema.h"
#include "proto/lib/file.h"
#include "test/unit/unit.h"

static struct record loaded;

static void keep(struct record *r)
{
	record_free(&loaded);
	loaded = record_dup(r);
}

static struct record sample(void)
{
	struct record r = {
		.name = xstrdup("it's; DROP TABLE terminals"),
		.launch = LAUNCH_RUN,
		.start_directory = xstrdup("/caf\xe9"),
		.created_at = 1700000000123,
		.life = { LIFE_EXITED,
		          .exited = { 42, 1700000000456, { ENDING_SIGNAL, 9 }, true } },
		.saved = { NULL, 100, 30, UINT64_C(1) << 40, 7 },
	};

	id_new(r.id);
	r.pinned = true;
	r.agent = (struct saved_agent){ .kind = xstrdup("codex"), .process = { 7, 0, 8 } };
	strv_add(&r.agent.argv, "--flag");
	buf_add(&r.interface, "\x80", 1);
	strv_add(&r.argv, "");
	strv_add(&r.argv, "two words");
	return r;
}

static void save_sample(const char *path)
{
	AUTO(record_free) struct record r = sample();
	struct error err;

	unlink(path);
	struct database *db = database_open(path, keep, &err);
	assert_non_null(db);
	assert_int_equal(database_save(db, &r, &err), 0);
	database_close(db);
}

static void assert_holds_sample(const char *path)
{
	AUTO(record_free) struct record r = sample();
	struct error err;

	record_free(&loaded);
	database_close(database_open(path, keep, &err));
	assert_string_equal(loaded.name, r.name);
	assert_string_equal(loaded.start_directory, r.start_directory);
	assert_null(loaded.intent);
	assert_true(loaded.argv.count == 2 && !*loaded.argv.items[0] && !loaded.env.count);
	assert_true(loaded.launch == LAUNCH_RUN && loaded.created_at == r.created_at);
	assert_true(record_pid(&loaded) == 42 && loaded.life.exited.at == r.life.exited.at);
	assert_true(loaded.life.exited.ending.value == 9 && loaded.life.exited.acknowledged);
	assert_true(loaded.saved.cols == 100 && loaded.saved.offset == r.saved.offset);
	assert_true(loaded.pinned && loaded.interface.len == 1 && !loaded.agent.session_id);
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

TEST(a_record_of_the_first_schema_opens_whole)
{
	static const char ROW[] =
	        "INSERT INTO terminals (id, name, launch, argv, created_at, state, pid, ended_at, "
	        "saved_directory) VALUES ('00000000-0000-4000-8000-000000000000', 'old', 0, "
	        "x'6c7300', "
	        "5, 2, 42, 6, '/srv')";
	struct error err;
	sqlite3 *db;

	unlink("first.db");
	assert_int_equal(
	        schema_open("first.db", &(struct schema){ padi_schema.steps, 1 }, &db, &err), 0);
	assert_int_equal(sqlite3_exec(db, ROW, NULL, NULL, NULL), SQLITE_OK);
	sqlite3_close(db);
	record_free(&loaded);
	database_close(database_open("first.db", keep, &err));
	assert_string_equal(loaded.name, "old");
	assert_string_equal(loaded.argv.items[0], "ls");
	assert_string_equal(loaded.saved.directory, "/srv");
	assert_true(loaded.life.state == LIFE_PARKED && loaded.life.parked.at == 6);
	assert_true(loaded.launched_at == 5 && !loaded.pinned && !loaded.agent.kind);
	assert_int_equal(record_ending(&loaded).kind, ENDING_NONE);
}

/* This build's schema, and one more step. */
static struct schema schema_with(const char *step)
{
	static const char *steps[64];

	memcpy(steps, padi_schema.steps, (size_t)padi_schema.version * sizeof *steps);
	steps[padi_schema.version] = step;
	return (struct schema){ steps, padi_schema.version + 1 };
}

TEST(a_trial_writes_nothing_and_a_migration_keeps_a_copy_for_the_old_build)
{
	struct schema next = schema_with("ALTER TABLE terminals ADD COLUMN colour TEXT");
	AUTO(freep) char *copy = xasprintf("old.db.v%d", padi_schema.version);
	AUTO(buf_free) struct buf before = { 0 }, after = { 0 };
	struct error err;
	sqlite3 *db;

	save_sample("old.db");
	file_read("old.db", MIB, &before);
	assert_int_equal(schema_try("old.db", &next, &err), 0);
	file_read("old.db", MIB, &after);
	assert_true(before.len && bytes_equal(buf_bytes(&before), buf_bytes(&after)));

	assert_int_equal(schema_open("old.db", &next, &db, &err), 0);
	assert_int_equal(sqlite3_exec(db, "UPDATE terminals SET colour = name", NULL, NULL, NULL),
	                 SQLITE_OK);
	assert_int_equal(sqlite3_changes(db), 1);
	sqlite3_close(db);
	assert_null(database_open("old.db", keep, &err));
	assert_string_equal(error_kind_name(err.kind), "database-newer");
	assert_holds_sample(copy);
}

TEST(a_migration_that_fails_halfway_changes_nothing)
{
	struct schema next = schema_with("DELETE FROM terminals; SELECT no_such_function()");
	struct error err;
	sqlite3 *db;

	save_sample("kept.db");
	assert_int_equal(schema_try("kept.db", &next, &err), -1);
	assert_int_equal(schema_open("kept.db", &next, &db, &err), -1);
	assert_holds_sample("kept.db");
}

static int write_and_compact(const char *path)
{
	struct error err;
	sqlite3 *db;
	int rc = schema_open(path, &padi_schema, &db, &err);

	for (int i = 0; rc == 0 && i < 150; i++)
		rc = sqlite3_exec(db, "UPDATE terminals SET intent = random()", NULL, NULL, NULL) ||
		     schema_compact(db, path, &err);
	return rc;
}

TEST(a_trial_passes_while_the_running_build_compacts_the_file)
{
	struct error err;
	int status, failures = 0;

	save_sample("busy.db");
	pid_t writer = fork();
	if (!writer)
		_exit(write_and_compact("busy.db") != 0);
	while (waitpid(writer, &status, WNOHANG) == 0)
		failures += schema_try("busy.db", &padi_schema, &err) < 0;
	assert_int_equal(status, 0);
	assert_int_equal(failures, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_record_comes_back_whole),
		cmocka_unit_test(a_terminals_age_is_that_of_its_process_whatever_the_date_was),
		cmocka_unit_test(a_record_of_the_first_schema_opens_whole),
		cmocka_unit_test(
		        a_trial_writes_nothing_and_a_migration_keeps_a_copy_for_the_old_build),
		cmocka_unit_test(a_migration_that_fails_halfway_changes_nothing),
		cmocka_unit_test(a_trial_passes_while_the_running_build_compacts_the_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
