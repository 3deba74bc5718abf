/* Another program's database is read as of one commit, or is known not to have been. Writes to the
 * working folder. */
#include "padi/sensors/agents/foreign_db.h"

#include <fcntl.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "test/unit/unit.h"

enum { ROWS = 40, ROUNDS = 600 };

static const char PATH[] = "foreign.db";

static void run(sqlite3 *db, const char *sql)
{
	assert_int_equal(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

/* With no busy timeout, so that any lock of the reader's would fail it. */
static sqlite3 *open_owner(void)
{
	sqlite3 *db;

	assert_int_equal(sqlite3_open(PATH, &db), SQLITE_OK);
	run(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF");
	return db;
}

/* -1 if it cannot be read. */
static int read_row(const struct foreign_db *db, int row)
{
	AUTO(freep) char *sql = xasprintf("SELECT generation FROM t WHERE rowid = %d", row);

	return (int)sql_number(foreign_db_connection(db), sql, NULL);
}

TEST(whatever_the_owner_does_between_two_reads_they_agree_or_are_disowned)
{
	static const char *const CHECKPOINTS[] = { "PRAGMA wal_checkpoint(PASSIVE)",
		                                   "PRAGMA wal_checkpoint(RESTART)",
		                                   "PRAGMA wal_checkpoint(TRUNCATE)" };
	sqlite3 *owner = open_owner();
	int generation = 0, trusted = 0, disowned = 0;
	uint64_t seed = 1;

	run(owner, "DROP TABLE IF EXISTS t; CREATE TABLE t (generation, padding)");
	for (int i = 0; i < ROWS; i++)
		run(owner, "INSERT INTO t VALUES (0, zeroblob(1500))");
	for (int round = 0; round < ROUNDS; round++) {
		AUTO(foreign_db_closep) struct foreign_db *db = foreign_db_open(PATH);
		int first = read_row(db, 1);
		bool only_committed = true;

		assert_int_equal(first, generation);
		for (uint32_t steps = random_below(&seed, 4); steps > 0; steps--) {
			uint32_t step = random_below(&seed, 8);

			only_committed &= step > COUNT(CHECKPOINTS);
			if (step < COUNT(CHECKPOINTS)) {
				run(owner, CHECKPOINTS[step]);
			} else if (step == COUNT(CHECKPOINTS)) {
				sqlite3_close(owner);
				assert_int_not_equal(access("foreign.db-wal", F_OK), 0);
				owner = open_owner();
			} else {
				run(owner, "UPDATE t SET generation = generation + 1");
				generation++;
			}
		}
		int last = read_row(db, ROWS);
		if (foreign_db_is_consistent(db)) {
			assert_int_equal(last, first);
			trusted += only_committed && generation != first;
		} else {
			disowned += last != first;
		}
	}
	sqlite3_close(owner);
	assert_true(trusted > 0 && disowned > 0);
}

static int read_afresh(void)
{
	AUTO(foreign_db_closep) struct foreign_db *db = foreign_db_open(PATH);

	return read_row(db, 1);
}

TEST(an_index_that_points_outside_itself_is_not_followed)
{
	enum { HASH_TABLE_AT = 16 * KIB, SLOTS = 8192 };
	sqlite3 *owner = open_owner();
	AUTO(closep) int fd = -1;
	uint16_t slots[SLOTS];

	run(owner, "DROP TABLE IF EXISTS t; CREATE TABLE t (generation); INSERT INTO t VALUES (7)");
	assert_int_equal(read_afresh(), 7);
	fd = open("foreign.db-shm", O_RDWR | O_CLOEXEC);
	assert_int_equal(pread(fd, slots, sizeof slots, HASH_TABLE_AT), sizeof slots);
	slots[0] = UINT16_MAX;
	assert_int_equal(pwrite(fd, slots, sizeof slots, HASH_TABLE_AT), sizeof slots);
	assert_int_equal(read_afresh(), -1);
	sqlite3_close(owner);
}

TEST(a_view_is_not_run_as_it_might_never_end)
{
	sqlite3 *owner = open_owner();

	run(owner, "DROP TABLE IF EXISTS t; CREATE VIEW t AS SELECT 1 AS rowid, 7 AS generation");
	assert_int_equal(read_afresh(), -1);
	run(owner, "DROP VIEW t");
	sqlite3_close(owner);
}

TEST(a_table_is_read_although_an_index_uses_json_functions)
{
	sqlite3 *owner = open_owner();

	run(owner, "DROP TABLE IF EXISTS t; CREATE TABLE t (generation, data);"
	           "CREATE INDEX i ON t (json_extract(data, '$.a'), data ->> 'b')"
	           " WHERE json_valid(data); INSERT INTO t VALUES (7, '{}')");
	assert_int_equal(read_afresh(), 7);
	sqlite3_close(owner);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
		        whatever_the_owner_does_between_two_reads_they_agree_or_are_disowned),
		cmocka_unit_test(an_index_that_points_outside_itself_is_not_followed),
		cmocka_unit_test(a_view_is_not_run_as_it_might_never_end),
		cmocka_unit_test(a_table_is_read_although_an_index_uses_json_functions),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
