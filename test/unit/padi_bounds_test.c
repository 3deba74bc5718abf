/* What padi holds on to stays bounded. Writes to the working folder. */
#include <glob.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/disk.h"
#include "padi/base/state_root.h"
#include "padi/brain/brain_state.h"
#include "padi/brain/send_gate.h"
#include "padi/daemon/stop.h"
#include "padi/db/record_store.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "padi/terminal/private.h"
#include "proto/lib/file.h"
#include "proto/lib/loop.h"
#include "test/unit/unit.h"

static void ignore(struct record *r UNUSED)
{
}

static void on_loaded(const struct hangup_intents *unfinished UNUSED)
{
}

static int stall(void *semaphore, struct error *err UNUSED)
{
	return sem_wait(semaphore);
}

static void quit(void *context UNUSED, const struct error *err UNUSED)
{
	loop_quit();
}

TEST(saves_do_not_pile_up_behind_a_stalled_disk)
{
	static const char COUNTING[] = "CREATE TABLE saves (cols);"
	                               "CREATE TRIGGER counting AFTER INSERT ON terminals"
	                               " BEGIN INSERT INTO saves VALUES (new.saved_cols); END";
	AUTO(sql_close) struct sql db = { .path = "padi.db" };
	struct record r = { 0 }, removed = { 0 };
	struct error err;
	sem_t stalled;

	unlink("padi.db");
	assert_int_equal(safe_open(&db, &record_table_schema, &err), 0);
	assert_int_equal(sql_exec(&db, COUNTING, &err), 0);
	id_new(r.id);
	id_new(removed.id);
	sem_init(&stalled, 0, 0);
	disk_start();
	record_store_set_owner(&(struct record_store_owner){ .loaded = on_loaded });
	state_root.machine = ".";
	record_store_open(ignore);

	disk_run(stall, NULL, &stalled);
	for (r.saved.cols = 1; r.saved.cols <= 1000; r.saved.cols++)
		record_store_save(&r, NULL, NULL);
	record_store_save(&removed, NULL, NULL);
	record_store_delete(&removed, NULL, NULL);
	record_store_save(&removed, NULL, NULL);
	record_store_save(&removed, quit, NULL);
	sem_post(&stalled);
	loop_run();
	disk_stop();
	record_store_close();

	assert_int_equal(sql_number(&db, "SELECT sum(cols) FROM saves", NULL), 1000);
	assert_int_equal(sql_number(&db, "SELECT count(*) FROM saves WHERE cols = 0", NULL), 3);
}

TEST(the_readings_of_a_removed_terminal_are_freed)
{
	struct record record = { .id = "00000000-0000-4000-8000-000000000001" };
	struct brain_reading *r = xcalloc(1, sizeof *r);
	struct terminal *m = terminal_add(&record);
	struct brain *b = brain_get(m->record.id);

	*r = (struct brain_reading){ .number = 1, .sample.screen = xstrdup("a screen") };
	brain_add_reading(b, r);
	brain_get("00000000-0000-4000-8000-000000000002");
	assert_non_null(brain_find_reading(b, 1));

	stop_init();
	terminal_remove(m);
	brain_get("00000000-0000-4000-8000-000000000003");
	assert_null(brain_find_reading(b, 1));
}

static size_t count_threads(void)
{
	AUTO(globfree) glob_t found = { 0 };

	glob("/proc/self/task/*", 0, NULL, &found);
	return found.gl_pathc;
}

/* Its threads hang until the program ends. */
TEST(a_never_send_list_that_hangs_holds_few_threads)
{
	AUTO(freep) char *here = getcwd(NULL, 0), *path = xasprintf("%s/config.ini", here);
	AUTO(freep)
	char *config = xasprintf(
	        "[committee]\nlens_model = a\narbiter_model = b\n[brain]\nnever_send = %s/fifo\n",
	        here);
	struct brain *b = brain_get("00000000-0000-4000-8000-000000000004");
	size_t before = count_threads();

	mkfifo("fifo", 0600);
	assert_int_equal(file_replace(path, bytes_of(config)), 0);
	setenv("KOLU_CONFIG", path, true);
	for (int i = 0; i < 50; i++)
		send_gate_arm(b, xcalloc(1, sizeof(struct call)));
	assert_true(count_threads() < before + 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(saves_do_not_pile_up_behind_a_stalled_disk),
		cmocka_unit_test(the_readings_of_a_removed_terminal_are_freed),
		cmocka_unit_test(a_never_send_list_that_hangs_holds_few_threads),
	};

	loop_open();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
