/* Which backups are taken and which are kept. Writes to the working folder. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/db/backup.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "proto/lib/file.h"
#include "test/unit/unit.h"

#define NEW_YEAR INT64_C(1767225600000) /* 2026 */
enum { HOUR_MS = 3600000, DAY_MS = 24 * HOUR_MS };

static struct sql open_in(const char *folder)
{
	static char path[100];
	struct sql db = { .path = path };
	struct error err;

	snprintf(path, sizeof path, "%s/padi.db", folder);
	assert_int_equal(file_make_directory(folder), 0);
	assert_int_equal(safe_open(&db, &record_table_schema, &err), 0);
	return db;
}

static void add_record(const struct sql *db, enum launch_kind launch)
{
	struct record r = { .launch = launch };
	struct error err;

	id_new(r.id);
	assert_int_equal(record_table_save(db, &r, &err), 0);
}

/* expected has the DDTHH of each, oldest first. */
static void assert_kept(const char *folder, const char *expected)
{
	AUTO(freep) char *pattern = xasprintf("%s/backups/padi-2*Z.db", folder);
	AUTO(buf_free) struct buf found = { 0 };
	glob_t paths = { 0 };

	glob(pattern, 0, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++)
		buf_printf(&found, "%s%.5s", i ? " " : "", strchr(paths.gl_pathv[i], 'T') - 2);
	globfree(&paths);
	assert_string_equal(buf_str(&found), expected);
}

static int take(char *folder, int day, int hour)
{
	struct error err;

	state_root.machine = folder;
	return backup_take(NEW_YEAR + (int64_t)(day - 1) * DAY_MS + hour * HOUR_MS, &err);
}

TEST(the_recent_ones_are_kept_and_the_last_of_each_day)
{
	static const int DAYS[] = { 2, 3, 4, 5, 6, 7, 8, 20, 21 };
	struct sql db = open_in("rotating");

	assert_int_equal(file_make_directory("rotating/backups"), 0);
	assert_int_equal(file_replace("rotating/backups/padi-mine.db", bytes_of("mine")), 0);
	for (size_t day = 0; day < COUNT(DAYS); day++) {
		for (int hour = 1; hour <= 4; hour++) {
			add_record(&db, LAUNCH_SHELL);
			assert_int_equal(take("rotating", DAYS[day], hour), 0);
		}
	}
	assert_kept("rotating",
	            "04T04 05T04 06T04 07T04 08T04 20T03 20T04 21T01 21T02 21T03 21T04");
	assert_int_equal(access("rotating/backups/padi-mine.db", F_OK), 0);

	add_record(&db, LAUNCH_SHELL);
	assert_int_equal(take("rotating", 1, 9), 0); /* the date has been set back */
	assert_kept("rotating",
	            "01T09 04T04 05T04 06T04 07T04 08T04 20T03 20T04 21T01 21T02 21T03 21T04");
	sql_close(&db);
}

TEST(none_is_taken_of_what_is_unchanged_empty_adopted_or_damaged)
{
	struct sql db = open_in("guarded");
	uint8_t garbage[4096];

	add_record(&db, LAUNCH_SHELL);
	assert_int_equal(take("guarded", 1, 1), 0);
	sql_close(&db);
	db = open_in("guarded");
	sql_close(&db);
	assert_int_equal(take("guarded", 1, 2), 0);

	memset(garbage, 0xa5, sizeof garbage);
	int fd = open("guarded/padi.db", O_WRONLY | O_CLOEXEC);
	assert_int_equal(pwrite(fd, garbage, sizeof garbage, sizeof garbage), sizeof garbage);
	close(fd);
	assert_int_equal(take("guarded", 1, 3), -1);

	unlink("guarded/padi.db");
	assert_int_equal(take("guarded", 1, 4), -1);
	db = open_in("guarded");
	assert_int_equal(take("guarded", 1, 5), 0);
	add_record(&db, LAUNCH_ADOPTED);
	assert_int_equal(take("guarded", 1, 6), 0);
	assert_kept("guarded", "01T01");

	add_record(&db, LAUNCH_RUN);
	assert_int_equal(take("guarded", 1, 7), 0);
	assert_kept("guarded", "01T01 01T07");
	sql_close(&db);
}

static size_t count_descriptors(void)
{
	glob_t paths = { 0 };

	assert_int_equal(glob("/proc/self/fd/*", 0, NULL, &paths), 0);
	size_t count = paths.gl_pathc;
	globfree(&paths);
	return count;
}

/* SQLite cannot close it, which would drop the locks of the open database. */
TEST(the_descriptor_of_the_first_serves_all_the_others)
{
	struct sql db = open_in("many");
	size_t before = count_descriptors();

	for (int hour = 1; hour <= 4; hour++) {
		add_record(&db, LAUNCH_SHELL);
		assert_int_equal(take("many", 1, hour), 0);
	}
	assert_in_range(count_descriptors(), before, before + 1);
	sql_close(&db);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_recent_ones_are_kept_and_the_last_of_each_day),
		cmocka_unit_test(none_is_taken_of_what_is_unchanged_empty_adopted_or_damaged),
		cmocka_unit_test(the_descriptor_of_the_first_serves_all_the_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
