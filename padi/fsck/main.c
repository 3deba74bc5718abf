/* kolu-fsck: check the files of a state root, whether or not padi runs. It changes nothing.
 * Each finding is a line of three fields with tabs between them: ok, note or problem; what was
 * found; and the remedy. */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "padi/base/damage_notice.h"
#include "padi/base/state_root.h"
#include "padi/brain/brain_db.h"
#include "padi/db/env_file.h"
#include "padi/db/hangup_intent.h"
#include "padi/db/record_recovery.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "padi/db/screen_file.h"
#include "padi/watch/watch_db.h"
#include "proto/config/log_space.h"
#include "proto/lib/build.h"
#include "proto/lib/file.h"
#include "proto/lib/utf8.h"

enum { FREE_MIN = 256 * KIB, SCREENS_NAMED = 10, NOTICE_MAX = 16 * KIB };

static const char USAGE[] =
        "usage: kolu-fsck [--state-root DIR]\n"
        "Checks kolu's stored files, and changes nothing. `kolu doctor` runs it.\n";

static int problems;

static void PRINTF(3, 4) report(const char *status, const char *remedy, const char *format, ...)
{
	AUTO(buf_free) struct buf line = { 0 };
	struct error finding;
	va_list args;

	va_start(args, format);
	error_vset(&finding, ERR_NONE, format, args);
	va_end(args);
	problems += streq(status, "problem");
	buf_printf(&line, "%s\t", status);
	utf8_printable(&line, bytes_of(finding.message));
	buf_byte(&line, '\t');
	utf8_printable(&line, bytes_of(remedy));
	puts(buf_str(&line));
}

/* If the folder does not exist yet, check the disk of its nearest ancestor that does. */
static void check_disk(void)
{
	AUTO(freep) char *path = xstrdup(state_root.machine);
	struct statvfs fs;

	while (statvfs(path, &fs) < 0) {
		char *slash = strrchr(path, '/');

		if (errno != ENOENT || !slash || slash == path)
			return;
		*slash = 0;
	}
	uint64_t free_bytes = (uint64_t)(geteuid() ? fs.f_bavail : fs.f_bfree) * fs.f_frsize;
	if (fs.f_flag & ST_RDONLY)
		report("problem",
		       "mount it for writing; padi then saves what it has kept in memory",
		       "the disk of %s is read-only", path);
	else if ((fs.f_blocks && free_bytes < FREE_MIN) || (fs.f_files && !fs.f_favail))
		report("problem",
		       "free some space there; padi then saves what it has kept in memory",
		       "the disk of %s is full%s", path,
		       free_bytes < FREE_MIN ? "" : ": it has no inodes left");
}

static void check_permissions(void)
{
	static const char *const NAMES[] = { "",    "padi.db", "screens", "log",
		                             "env", "backups", "pending" };

	for (size_t i = 0; i < COUNT(NAMES); i++) {
		AUTO(freep) char *path = xasprintf("%s/%s", state_root.machine, NAMES[i]);

		if (access(path, R_OK | W_OK) == 0 || errno == ENOENT || errno == EROFS)
			continue;
		const char *cause = strerror(errno);
		AUTO(freep)
		char *remedy =
		        xasprintf("make it yours, then: chmod -R u+rwX %s", state_root.machine);

		report("problem", remedy, "%s is read-only, or cannot be read: %s", path, cause);
		return;
	}
}

/* damage is NULL if the database is missing or empty. */
static void report_lost_records(const char *path, const struct error *damage)
{
	AUTO(record_recovery_free) struct record_recovery r = { 0 };
	AUTO(freep)
	char *what = damage ? xstrdup(damage->message)
	                    : xasprintf("the database %s is %s", path,
	                                access(path, F_OK) ? "missing" : "empty");
	struct error err;

	if (record_recovery_read(&r, &err) < 0)
		report("problem", "mend that, then run `kolu doctor` again", "%s, and %s", what,
		       err.message);
	else if (r.backup)
		report("problem",
		       "kolu ls, which has padi recover the records and keep the old file aside",
		       "%s; the newest sound backup is %s", what, r.backup);
	else if (damage)
		report("problem",
		       "move it aside, and padi starts a new one; the terminals' names are lost",
		       "%s, and there is no sound backup", what);
	else if (r.unknown_screens || r.bad_backups)
		report("problem",
		       "put a copy at padi.db.restore if you have one; else kolu ls starts a new "
		       "database",
		       "%s, and there is no sound backup", what);
}

static void report_unusable(const struct error *err, const char *remedy)
{
	report("problem",
	       err->kind == ERR_DATABASE_NEWER ? "change to that newer kolu"
	       : err->kind == ERR_DATABASE     ? "check the file's permissions, and its disk"
	                                       : remedy,
	       "%s", err->message);
}

static void check_env(struct record *r)
{
	AUTO(strv_free) struct strv values = { 0 };
	struct error err = { .message = "its file in env/ lacks them" };

	if (!r->lost_env.count)
		return;
	env_file_read(r->id, &values, &err);
	record_fill_env(r, &values);
	if (r->lost_env.count)
		report("problem",
		       "put that file back; or kill the terminal, and create it again with its "
		       "--env",
		       "the values of --env of terminal %.8s are lost: %s", r->id, err.message);
}

/* Returns the number of records. */
static size_t check_records(void)
{
	AUTO(freep) char *path = xasprintf("%s/padi.db", state_root.machine);
	AUTO(records_free) struct records records = { 0 };
	struct error err;
	int rc = record_table_read(path, &records, &err);

	if (rc == 0 || (rc < 0 && err.kind == ERR_DATABASE_DAMAGED))
		report_lost_records(path, rc ? &err : NULL);
	else if (rc < 0)
		report_unusable(&err, "move it aside, and padi starts a new one");
	for (size_t i = 0; i < records.count; i++)
		if (records.items[i].life.state != LIFE_STARTING)
			check_env(&records.items[i]);
	return records.count;
}

static void check_database(const char *name, const struct sql_schema *schema, const char *remedy)
{
	AUTO(freep) char *path = xasprintf("%s/%s", state_root.machine, name);
	struct error err;
	struct stat st;

	if (stat(path, &st) == 0 && !st.st_size)
		report("problem", remedy, "the database %s is empty", path);
	else if (safe_open_check(path, schema, &err) < 0)
		report_unusable(&err, remedy);
}

/* Returns the number of valid screens. */
static size_t check_screens(void)
{
	AUTO(freep) char *folder = screen_file_path("");
	AUTO(strv_free) struct strv names = { 0 };
	size_t valid = 0, bad = 0;
	int rc = file_list(folder, &names);

	if (rc < 0)
		report("problem", "check the folder's permissions, and its disk",
		       "cannot read %s: %s", folder, strerror(-rc));
	for (size_t i = 0; i < names.count; i++) {
		AUTO(freep) char *path = screen_file_path(names.items[i]);
		AUTO(screen_file_free) struct screen_file saved = { 0 };
		bool is_aside = strstr(names.items[i], SCREEN_FILE_ASIDE);
		struct error err;

		if (!is_aside && !id_valid(bytes_of(names.items[i])))
			continue;
		if (!is_aside &&
		    (screen_file_read(path, &saved, &err) == 0 || err.kind == ERR_NO_SCREEN))
			valid++;
		else if (++bad > SCREENS_NAMED)
			continue;
		else if (is_aside)
			report("problem",
			       "remove it, unless a newer kolu wrote it and you will go back to "
			       "that",
			       "a saved screen could not be read, and was kept aside as %s", path);
		else
			report("problem",
			       "use the kolu that wrote it; or wake the terminal without that "
			       "screen, which keeps the file aside",
			       "the saved screen of terminal %.8s is unreadable: %s",
			       names.items[i], err.message);
	}
	if (bad > SCREENS_NAMED)
		report("problem", "as for those above",
		       "%zu more saved screens in %s are unreadable", bad - SCREENS_NAMED, folder);
	return valid;
}

static void check_log_space(void)
{
	AUTO(log_space_free) struct log_space space = log_space_measure(state_root.machine);

	if (space.is_on && space.is_in_reserve)
		report("problem",
		       "free some space there; until then terminals keep only 10,000 lines",
		       "the terminals' logs take %s", space.summary);
	else
		report("ok", "", "the terminals' logs take %s", space.summary);
}

static void check_notices(void)
{
	for (enum notice_kind kind = 0; kind < NOTICE_KINDS; kind++) {
		AUTO(freep) char *path = damage_notice_path(kind);
		AUTO(freep) char *remedy = xasprintf("once you have seen to that, remove %s", path);
		AUTO(buf_free) struct buf text = { 0 };

		if (file_read(path, NOTICE_MAX, &text) == 0)
			report(kind == NOTICE_REWRITTEN ? "note" : "problem", remedy, "%.*s",
			       (int)strcspn(buf_str(&text), "\n"), buf_str(&text));
	}
}

/* A running padi is still working on its intents, and tells doctor itself if it is stuck. */
static void check_intents(void)
{
	AUTO(hangup_intents_free) struct hangup_intents unfinished = { 0 };

	if (root_holder(&state_root, DAEMON_PADI))
		return;
	hangup_intent_init();
	hangup_intent_list(&unfinished);
	if (unfinished.count)
		report("problem", "kolu ls, which starts padi to finish them",
		       "writes are pending: the kill or sleep of %zu terminal%s is not in the "
		       "database yet",
		       unfinished.count, unfinished.count == 1 ? "" : "s");
}

int main(int argc, char **argv)
{
	bool has_root = argc == 3 && streq(argv[1], "--state-root");
	struct error err;

	if (argc == 2 && streq(argv[1], "--version"))
		return printf("kolu-fsck %s (build %s)\n", build_version, build_id) < 0;
	if (argc == 2 && (streq(argv[1], "--help") || streq(argv[1], "-h")))
		return fputs(USAGE, stdout) < 0;
	if (argc > 1 && !has_root) {
		fputs(USAGE, stderr);
		return 2;
	}
	if (root_open(has_root ? argv[2] : NULL, false, &state_root, &err) < 0) {
		report("problem",
		       "check that folder's permissions, and that its disk is not read-only", "%s",
		       err.message);
		return 1;
	}
	check_disk();
	if (access(state_root.machine, F_OK) < 0 && errno == ENOENT)
		return problems > 0;
	check_permissions();
	size_t records = check_records();
	check_database("watch.db", &watch_db_schema,
	               "kolu upgrade --force, which keeps it aside; then open the watches again");
	check_database("brain.db", &brain_db_schema,
	               "move it aside, and the brain starts a new audit");
	size_t screens = check_screens();
	check_log_space();
	check_notices();
	check_intents();
	if (!problems)
		report("ok", "", "%s is sound: records %zu, saved screens %zu", state_root.machine,
		       records, screens);
	return problems > 0;
}
