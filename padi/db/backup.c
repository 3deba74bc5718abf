#include "padi/db/backup.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "padi/db/dbfile.h"
#include "padi/db/record.h"
#include "padi/db/schema.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

#define STAMP "%Y%m%dT%H%M%SZ"
#define NAME "padi-" STAMP ".db"

enum { NAME_SIZE = 40, DAY_LEN = sizeof "padi-20260131" - 1 };

static const struct tm *utc_of(int64_t at, struct tm *room)
{
	time_t seconds = at / 1000;

	gmtime_r(&seconds, room);
	return room;
}

/* Negative unless it is just as we would have named a copy. */
static int64_t time_of(const char *name)
{
	char ours[NAME_SIZE] = "";
	struct tm utc = { 0 };

	if (!strptime(name, NAME, &utc))
		return -1;
	int64_t at = timegm(&utc) * INT64_C(1000);
	strftime(ours, sizeof ours, NAME, &utc);
	return streq(name, ours) ? at : -1;
}

static int newest_first(const void *a, const void *b)
{
	return strcmp(*(char *const *)b, *(char *const *)a);
}

/* Their names, newest first. */
static int list_copies(const char *folder, struct strv *out)
{
	AUTO(strv_free) struct strv all = { 0 };
	int rc = file_list(folder, &all);

	for (size_t i = 0; i < all.count; i++)
		if (time_of(all.items[i]) >= 0)
			strv_add(out, all.items[i]);
	if (out->count)
		qsort(out->items, out->count, sizeof *out->items, newest_first);
	return rc;
}

char *backup_folder(const char *machine_folder)
{
	return xasprintf("%s/backups", machine_folder);
}

int backup_list(const char *machine_folder, struct strv *paths)
{
	AUTO(freep) char *folder = backup_folder(machine_folder);
	AUTO(strv_free) struct strv names = { 0 };
	int rc = list_copies(folder, &names);

	for (size_t i = 0; i < names.count; i++)
		strv_take(paths, xasprintf("%s/%s", folder, names.items[i]));
	return rc;
}

char *backup_newest(const char *machine_folder, int64_t *at_out)
{
	AUTO(freep) char *folder = backup_folder(machine_folder);
	AUTO(strv_free) struct strv names = { 0 };

	if (list_copies(folder, &names) < 0 || !names.count)
		return NULL;
	if (at_out)
		*at_out = time_of(names.items[0]);
	return xasprintf("%s/%s", folder, names.items[0]);
}

/* The one just taken stays even if a wrong date has left others that seem newer. */
static void rotate(const char *folder, const char *taken)
{
	AUTO(strv_free) struct strv names = { 0 };
	size_t days = 0;

	if (list_copies(folder, &names) < 0)
		return;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		bool ends_day = !i || strncmp(name, names.items[i - 1], DAY_LEN) != 0;
		AUTO(freep) char *path = xasprintf("%s/%s", folder, name);

		days += ends_day;
		if (i >= BACKUPS_RECENT && !(ends_day && days <= BACKUP_DAYS) &&
		    !streq(name, taken))
			unlink(path);
	}
}

/* Leaves *image empty if the database has nothing that a user authored, as after it has been lost
 * and the running terminals have been adopted. The copy is checked, as that is what must be sound.
 */
static int read_image(const char *path, struct buf *image, struct error *err)
{
	AUTO(schema_close) sqlite3 *copy = NULL;
	AUTO(freep)
	char *sql = xasprintf("SELECT count(*) FROM terminals WHERE launch != %d", LAUNCH_ADOPTED);

	if (schema_snapshot(path, &copy, err) < 0)
		return -1;
	int authored = schema_number(copy, sql);
	if (authored < 0 || schema_number(copy, "SELECT count(*) FROM pragma_integrity_check "
	                                        "WHERE integrity_check != 'ok'"))
		return FAIL(err, ERR_DATABASE_DAMAGED,
		            "the database %s is damaged (it fails its integrity check)", path);
	return authored ? schema_serialize(copy, image, err) : 0;
}

int backup_take(const char *machine_folder, int64_t at, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db", machine_folder);
	AUTO(freep) char *folder = backup_folder(machine_folder);
	AUTO(buf_free) struct buf image = { 0 };
	char name[NAME_SIZE] = "";

	if (read_image(path, &image, err) < 0)
		return -1;
	AUTO(freep) char *newest = backup_newest(machine_folder, NULL);
	if (!image.len || (newest && dbfile_equals(newest, buf_bytes(&image))))
		return 0;
	strftime(name, sizeof name, NAME, utc_of(at, &(struct tm){ 0 }));
	AUTO(freep) char *copy = xasprintf("%s/%s", folder, name);
	int rc = dbfile_replace(copy, buf_bytes(&image));
	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write to %s: %s", folder, strerror(-rc));
	rotate(folder, name);
	return 0;
}

int backup_try_restore(const char *machine_folder, struct error *err)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db.restore", machine_folder);
	struct error why = { .message = "it is empty" };
	struct stat file;

	if (stat(path, &file) < 0)
		return 0;
	if (file.st_size && schema_try(path, &padi_schema, &why) == 0)
		return 1;
	return FAIL(err, ERR_BAD_BACKUP, "cannot restore from %s: %s; replace it or remove it",
	            path, why.message);
}

int backup_restore(const char *machine_folder, struct error *err)
{
	/* The log goes first: left behind, it would be played into the backup. */
	static const char *const SUFFIXES[] = { "-wal", "-shm", "" };
	AUTO(freep) char *path = xasprintf("%s/padi.db", machine_folder);
	AUTO(freep) char *wanted = xasprintf("%s.restore", path);
	char stamp[NAME_SIZE] = "";

	int found = backup_try_restore(machine_folder, err);
	if (found <= 0)
		return found;
	strftime(stamp, sizeof stamp, STAMP, utc_of(clock_epoch_ms(), &(struct tm){ 0 }));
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
