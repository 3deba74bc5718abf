#include "padi/db/record_db.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "padi/base/damage_notice.h"
#include "padi/base/state_root.h"
#include "padi/db/backup.h"
#include "padi/db/db_files.h"
#include "padi/db/env_file.h"
#include "padi/db/record_recovery.h"
#include "padi/db/record_table.h"
#include "padi/db/safe_open.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

static char *path;
static struct sql db;
/* The file after our last write. Its inode is 0 until a valid file has been loaded or created. */
static struct db_files_stamp stamp;
static bool needs_rewrite;    /* the loaded file is of an older version, or lacks records */
static char *recovery_notice; /* must reach the disk before the recovered records do */

void record_db_init(void)
{
	db.path = path = xasprintf("%s/padi.db", state_root.machine);
}

static int fail_with(int rc, struct error *err)
{
	return FAIL(err, ERR_DATABASE, "cannot use the database %s: %s", path, strerror(-rc));
}

/* Append a sentence that says where the old file will be moved, unless it is empty. */
static int describe_aside(const struct db_files_stamp *found, struct buf *text)
{
	AUTO(freep) char *aside = NULL;
	int rc = found->size || found->log_size ? db_files_aside_path(path, &aside) : 0;

	if (aside)
		buf_printf(text, ". What was there is kept for now as %s%s", aside,
		           found->size ? "" : "-wal");
	return rc;
}

/* damage is NULL if the file is missing or empty. */
static int recover(const struct db_files_stamp *found, const struct error *damage,
                   struct records *out, struct error *err)
{
	AUTO(record_recovery_free) struct record_recovery r = { 0 };
	AUTO(buf_free) struct buf text = { 0 };

	if (record_recovery_read(&r, err) < 0)
		return -1;
	if (damage && !r.backup) {
		*err = *damage;
		return -1;
	}
	if (!r.backup && !r.unknown_screens && !r.bad_backups && !found->log_size)
		return 0; /* the first start */

	if (damage)
		buf_puts(&text, damage->message);
	else
		buf_printf(&text, "the database %s was %s", path,
		           found->inode ? "empty" : "missing");
	if (r.backup)
		buf_printf(&text,
		           ", so the records were recovered from the backup %s. Changes since "
		           "then are lost, and terminals made since have no names",
		           r.backup);
	else
		buf_puts(&text,
		         ", and there is no sound backup, so the terminals' names are lost. Those "
		         "that are not running are sleeping, with their screens");
	int rc = describe_aside(found, &text);
	if (rc < 0)
		return fail_with(rc, err);
	free(recovery_notice);
	recovery_notice = xstrdup(buf_str(&text));
	damage_notice_post(NOTICE_RECORDS, recovery_notice);
	*out = r.records;
	r.records = (struct records){ 0 };
	return 0;
}

/* Returns 1 if the records are the latest, 0 if some may have been lost, or -1. */
static int load_database(struct records *out, struct error *err)
{
	struct db_files_stamp found = { 0 };
	struct error cause;

	int restored = backup_restore(err);
	if (restored < 0 && err->kind != ERR_BAD_BACKUP)
		return -1;
	if (restored < 0)
		log_line("%s", err->message);
	int rc = db_files_stamp(path, &found);
	if (rc < 0)
		return fail_with(rc, err);

	rc = record_table_read(path, out, &cause);
	if (rc == 0 || (rc < 0 && cause.kind == ERR_DATABASE_DAMAGED))
		return recover(&found, rc ? &cause : NULL, out, err);
	if (rc < 0) {
		*err = cause;
		return -1;
	}
	stamp = found;
	needs_rewrite = rc < record_table_schema.version;
	if (restored > 0) {
		/* Without records, the screens of newer terminals could never be killed. */
		record_recovery_add_screens(out);
		needs_rewrite = true;
		damage_notice_remove(NOTICE_RECORDS);
	}
	return restored <= 0;
}

int record_db_load(struct records *out, struct error *err)
{
	int is_latest = load_database(out, err);

	if (is_latest < 0)
		return -1;
	/* An interrupted migration leaves values of --env in the rows. */
	for (size_t i = 0; i < out->count; i++)
		needs_rewrite |= out->items[i].env.count > 0;
	needs_rewrite |= record_recovery_add_env(out, is_latest);
	return 0;
}

static int open_database(struct error *err)
{
	int rc = safe_open(&db, &record_table_schema, err);

	stamp.log_inode = 0; /* opening may create a new log */
	db_files_restamp(path, &stamp);
	return rc;
}

bool record_db_open(void)
{
	struct error ignored; /* the rewrite will report it */

	return stamp.inode && !needs_rewrite && open_database(&ignored) == 0;
}

void record_db_abandon(void)
{
	sql_abandon(&db);
}

void record_db_close(void)
{
	sql_close(&db);
}

bool record_db_check(void)
{
	if (db.handle && db_files_has_changed(path, &stamp))
		record_db_abandon();
	return db.handle;
}

static int fail_as_closed(struct error *err)
{
	return FAIL(err, ERR_DATABASE, "the database %s is not up to date", path);
}

static int after_write(int rc)
{
	db_files_restamp(path, &stamp);
	if (rc < 0)
		record_db_abandon();
	return rc;
}

static int save_env(const struct record *r, struct error *err)
{
	if (r->env.count)
		return env_file_write(r->id, &r->env, err);
	/* A client may reuse the id of a failed create, whose file must not be inherited. */
	if (r->life.state == LIFE_STARTING && r->launch != LAUNCH_ADOPTED && !r->lost_env.count) {
		AUTO(freep) char *earlier = env_file_path(r->id);

		unlink(earlier);
	}
	return 0;
}

int record_db_save(const struct record *r, struct error *err)
{
	if (!record_db_check())
		return fail_as_closed(err);
	return after_write(save_env(r, err) < 0 ? -1 : record_table_save(&db, r, err));
}

int record_db_delete(const char *id, struct error *err)
{
	return record_db_check() ? after_write(record_table_delete(&db, id, err))
	                         : fail_as_closed(err);
}

int record_db_sync(struct error *err)
{
	return db.handle ? after_write(sql_sync(&db, err)) : fail_as_closed(err);
}

int record_db_compact(struct error *err)
{
	return record_db_check() ? after_write(sql_compact(&db, err)) : fail_as_closed(err);
}

bool record_db_lacks(const char *id)
{
	return db.handle &&
	       sql_number(&db, "SELECT count(*) FROM terminals WHERE id = ?", WORDS(id)) == 0;
}

int record_db_list_adopted(struct strv *ids, struct error *err)
{
	if (!db.handle)
		return fail_as_closed(err);
	sqlite3_stmt *rows = sql_prepare(&db, "SELECT id, launch FROM terminals", NULL);

	while (sql_next(rows))
		if (sqlite3_column_int64(rows, 1) == LAUNCH_ADOPTED)
			strv_add(ids, sql_text(rows, 0));
	return sql_finish(&db, rows, err);
}

static int post_notice(const struct db_files_stamp *found)
{
	AUTO(buf_free) struct buf text = { 0 };

	if (recovery_notice)
		return damage_notice_post(NOTICE_RECORDS, recovery_notice);
	if (!stamp.inode && !found->size)
		return 0;
	buf_printf(&text,
	           "the database %s was %s while padi ran, so padi has written every record anew",
	           path,
	           !found->inode                 ? "deleted"
	           : !found->size                ? "emptied"
	           : found->inode != stamp.inode ? "replaced"
	                                         : "damaged");
	int rc = describe_aside(found, &text);
	return rc < 0 ? rc : damage_notice_post(NOTICE_REWRITTEN, buf_str(&text));
}

/* The new file gets its name only once it is complete, so padi.db never lacks records. */
static int create_file(const struct db_files_stamp *found, const struct records *all,
                       struct error *err)
{
	AUTO(buf_free) struct buf image = { 0 };
	AUTO(freep) char *draft = xasprintf("%s/" DB_FILES_DRAFT, state_root.machine);
	struct db_files_stamp made = { 0 };
	int rc;

	if (record_table_serialize(all, &image, err) < 0)
		return -1;
	if ((rc = file_make_directory(state_root.machine)) < 0 ||
	    (rc = file_replace(draft, buf_bytes(&image))) < 0 ||
	    (rc = db_files_stamp(draft, &made)) < 0 || (rc = post_notice(found)) < 0 ||
	    (rc = db_files_move_aside(path)) < 0 ||
	    (rc = rename(draft, path) < 0 ? -errno : 0) < 0) {
		unlink(draft);
		return fail_with(rc, err);
	}
	stamp = made;
	free(recovery_notice);
	recovery_notice = NULL;
	rc = file_sync(state_root.machine);
	return rc < 0 ? fail_with(rc, err) : open_database(err);
}

int record_db_rewrite(const struct records *all, struct error *err)
{
	AUTO(records_free) struct records stored = { 0 };
	struct db_files_stamp found = { 0 };

	record_db_abandon();
	int rc = db_files_stamp(path, &found);
	if (rc < 0)
		return fail_with(rc, err);
	bool is_ours = found.inode && found.inode == stamp.inode;
	/* For example, the state root was deleted, and new daemons have started in its place. */
	if (!is_ours && db_files_is_in_use(path))
		return FAIL(err, ERR_DATABASE,
		            "another process has replaced the database %s, and has it open", path);
	/* Write env/ first: in an older version, the rows hold the only copy of the values. */
	for (size_t i = 0; i < all->count; i++)
		if (save_env(&all->items[i], err) < 0)
			return -1;
	rc = is_ours ? record_table_read(path, &stored, err) : 0;
	if (rc < 0 && err->kind != ERR_DATABASE_DAMAGED)
		return -1;
	if (rc <= 0)
		return create_file(&found, all, err) < 0 ? -1 : 1;
	if (open_database(err) < 0 || after_write(record_table_replace(&db, &stored, all, err)) < 0)
		return -1;
	return record_db_sync(err);
}
