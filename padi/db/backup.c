#include "padi/db/backup.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/db/db_files.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

#define TIME_FORMAT "%Y%m%dT%H%M%SZ"

/* The newest KEPT_RECENT are kept, and the last one of each of the latest KEPT_DAYS days. */
enum { KEPT_RECENT = 6, KEPT_DAYS = 7 };
enum { DAY_PREFIX_LEN = sizeof "padi-20260131" - 1 };

static char *format_time(int64_t at)
{
	time_t seconds = at / 1000;
	struct tm utc = { 0 };
	char text[40] = "";

	gmtime_r(&seconds, &utc);
	strftime(text, sizeof text, TIME_FORMAT, &utc);
	return xstrdup(text);
}

static char *name_for(int64_t at)
{
	AUTO(freep) char *time = format_time(at);

	return xasprintf("padi-%s.db", time);
}

/* The inverse of name_for. Negative for any other name. */
static int64_t time_of(const char *name)
{
	struct tm utc = { 0 };

	if (!strptime(name, "padi-" TIME_FORMAT ".db", &utc))
		return -1;
	int64_t at = timegm(&utc) * INT64_C(1000);
	AUTO(freep) char *expected = name_for(at);

	return streq(name, expected) ? at : -1;
}

char *backup_folder(void)
{
	return xasprintf("%s/backups", state_root.machine);
}

int backup_list(struct strv *paths)
{
	AUTO(freep) char *folder = backup_folder();
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names);

	strv_sort(&names);
	for (size_t i = names.count; i--;)
		if (time_of(names.items[i]) >= 0)
			strv_take(paths, xasprintf("%s/%s", folder, names.items[i]));
	return rc;
}

int64_t backup_newest_time(void)
{
	AUTO(strv_free) struct strv paths = { 0 };

	return backup_list(&paths) == 0 && paths.count ? time_of(basename(paths.items[0])) : 0;
}

/* The backup just taken is kept even if the clock was set back, so that others look newer. */
static void delete_expired(const char *just_taken)
{
	AUTO(strv_free) struct strv paths = { 0 };
	size_t days = 0;

	if (backup_list(&paths) < 0)
		return;
	for (size_t i = 0; i < paths.count; i++) {
		const char *path = paths.items[i];
		bool ends_day = !i || strncmp(basename(path), basename(paths.items[i - 1]),
		                              DAY_PREFIX_LEN) != 0;

		days += ends_day;
		if (i >= KEPT_RECENT && !(ends_day && days <= KEPT_DAYS) &&
		    !streq(path, just_taken))
			unlink(path);
	}
}

/* Leaves *image empty if the database has only adopted terminals, as it does after a loss. The
 * integrity check runs on the copy, because the copy is what gets stored. */
static int read_image(const char *path, struct buf *image, struct error *err)
{
	static const char COUNT_FAULTS[] =
	        "SELECT count(*) FROM pragma_integrity_check WHERE integrity_check != 'ok'";
	AUTO(sql_abandon) struct sql live = { .path = path }, copy = { .path = path };
	AUTO(freep)
	char *sql = xasprintf("SELECT count(*) FROM terminals WHERE launch != %d", LAUNCH_ADOPTED);

	if (sql_open(&live, path, SQLITE_OPEN_READONLY, err) < 0 ||
	    sql_open_copy(&copy, ":memory:", &live, err) < 0)
		return -1;
	int64_t not_adopted = sql_number(&copy, sql, NULL);
	if (not_adopted < 0 || sql_number(&copy, COUNT_FAULTS, NULL))
		return sql_fail_damaged(path, "it fails its integrity check", err);
	return not_adopted ? sql_serialize(&copy, image, err) : 0;
}

int backup_take(int64_t at, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db", state_root.machine);
	AUTO(freep) char *folder = backup_folder(), *name = name_for(at);
	AUTO(freep) char *backup = xasprintf("%s/%s", folder, name);
	AUTO(strv_free) struct strv earlier = { 0 };
	AUTO(buf_free) struct buf image = { 0 };

	if (read_image(path, &image, err) < 0)
		return -1;
	if (!image.len || (backup_list(&earlier) == 0 && earlier.count &&
	                   db_files_equals(earlier.items[0], buf_bytes(&image))))
		return 0;
	int rc = db_files_replace(backup, buf_bytes(&image));
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write to %s: %s", folder, strerror(-rc));
	delete_expired(backup);
	return 0;
}

int backup_check_restore(struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db.restore", state_root.machine);
	struct error why = { .message = "it is empty" };
	struct stat file;

	if (stat(path, &file) < 0)
		return 0;
	if (file.st_size && safe_open_check(path, &record_table_schema, &why) == 0)
		return 1;
	return FAIL(err, ERR_BAD_BACKUP, "cannot restore from %s: %s; replace it or remove it",
	            path, why.message);
}

int backup_restore(struct error *err)
{
	/* The log moves first, or SQLite would replay it into the restored file. */
	static const char *const SUFFIXES[] = { "-wal", "-shm", "" };
	AUTO(freep) char *path = xasprintf("%s/padi.db", state_root.machine);
	AUTO(freep) char *wanted = xasprintf("%s.restore", path);
	AUTO(freep) char *stamp = format_time(clock_epoch_ms());

	int found = backup_check_restore(err);
	if (found <= 0)
		return found;
	if (chmod(wanted, 0600) < 0 || file_sync(wanted) < 0)
		return FAIL_SYSTEM(err, "cannot restore from %s", wanted);
	AUTO(freep) char *aside = xasprintf("%s.before-%s", path, stamp);
	for (int n = 2; access(aside, F_OK) == 0; n++) {
		free(aside);
		aside = xasprintf("%s.before-%s-%d", path, stamp, n);
	}
	for (size_t i = 0; i < COUNT(SUFFIXES); i++) {
		AUTO(freep) char *from = xasprintf("%s%s", path, SUFFIXES[i]);
		AUTO(freep) char *to = xasprintf("%s%s", aside, SUFFIXES[i]);

		if (rename(from, to) < 0 && errno != ENOENT)
			return FAIL_SYSTEM(err, "cannot move %s aside", from);
	}
	if (rename(wanted, path) < 0)
		return FAIL_SYSTEM(err, "cannot restore from %s", wanted);
	log_line("restored the records from a backup; those before are in %s", aside);
	return 1;
}
