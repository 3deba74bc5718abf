#include "padi/db/backup_schedule.h"

#include "padi/base/disk.h"
#include "padi/base/disk_warning.h"
#include "padi/db/backup.h"
#include "padi/db/record_db.h"
#include "proto/lib/clock.h"

/* Both times scale with loop_idle_exit_ms, so an idle padi takes its backup before it exits. */
enum { DELAYS_PER_IDLE_TIME = 12, IDLE_TIMES_PER_GAP = 10 };

static loop_fn *request_rewrite;
static struct timer due;
static int64_t taken_at;

static int take_backup(void *context UNUSED, struct error *err)
{
	if (!record_db_check())
		return FAIL(err, ERR_DATABASE_BEHIND, "the database is not up to date");
	if (backup_take(clock_epoch_ms(), err) == 0)
		return 0;
	if (err->kind == ERR_DATABASE_DAMAGED)
		record_db_abandon();
	return -1;
}

static void on_taken(void *context UNUSED, const struct error *err)
{
	if (!err) {
		disk_warning_clear(WARNING_BACKUPS);
	} else if (err->kind == ERR_DATABASE_BEHIND || err->kind == ERR_DATABASE_DAMAGED) {
		request_rewrite(NULL); /* the rewrite schedules the next backup */
	} else {
		disk_warning_set(WARNING_BACKUPS,
		                 "no backup was taken: %s. padi tries again by itself",
		                 err->message);
		timer_start(&due, loop_idle_exit_ms());
	}
}

static void on_due(void *context UNUSED)
{
	taken_at = clock_epoch_ms();
	disk_run(take_backup, on_taken, NULL);
}

void backup_schedule_note_change(void)
{
	int64_t idle_ms = loop_idle_exit_ms(), since_ms = MAX(clock_epoch_ms() - taken_at, 0);

	timer_ensure(&due,
	             MAX(idle_ms / DELAYS_PER_IDLE_TIME, idle_ms * IDLE_TIMES_PER_GAP - since_ms));
}

void backup_schedule_init(loop_fn *needs_rewrite)
{
	request_rewrite = needs_rewrite;
	timer_init(&due, on_due, NULL);
	taken_at = backup_newest_time();
}
