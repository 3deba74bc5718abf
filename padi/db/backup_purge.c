#include "padi/db/backup_purge.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/base/text.h"
#include "padi/db/backup.h"
#include "padi/db/db_files.h"
#include "padi/db/env_file.h"
#include "padi/db/record_db.h"
#include "padi/db/record_table.h"
#include "padi/db/screen_file.h"
#include "proto/lib/file.h"
#include "proto/lib/log.h"

/* A name with anything else after the prefix, such as ".bak", was given by the user. */
static bool is_numbered(const char *name, const char *prefix)
{
	const char *rest = text_after(name, prefix);

	return rest && !rest[strspn(rest, "0123456789-TZ")];
}

static bool is_kept_aside(const char *name)
{
	return is_numbered(name, "padi.db.damaged") || is_numbered(name, "watch.db.damaged");
}

static bool is_copy(const char *name)
{
	return is_kept_aside(name) || is_numbered(name, "padi.db.before-") ||
	       is_numbered(name, "padi.db.v");
}

/* The path of each copy's main file, even if only its log is left. */
static int list_all(struct strv *paths)
{
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(state_root.machine, &names);

	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.items[i];
		AUTO(freep)
		char *path = xasprintf("%s/%.*s", state_root.machine,
		                       (int)db_files_main_length(name), name);

		if (is_copy(basename(path)))
			strv_add_once(paths, path);
	}
	return rc < 0 ? rc : backup_list(paths);
}

bool backup_purge_has_old(void)
{
	AUTO(strv_free) struct strv paths = { 0 };

	if (list_all(&paths) < 0)
		return true;
	for (size_t i = 0; i < paths.count; i++)
		if (!is_kept_aside(basename(paths.items[i])) &&
		    db_files_version(paths.items[i]) < RECORD_TABLE_WITHOUT_ENV)
			return true;
	return false;
}

static int fail_with(const char *path, int rc, struct error *err)
{
	return FAIL(err, ERR_SYSTEM, "cannot clean %s: %s", path, strerror(-rc));
}

/* The file stays if it may be all that is left of an adopted terminal's record. */
static int purge_unreadable(const char *path, const struct strv *ids, struct error *err)
{
	AUTO(strv_free) struct strv adopted = { 0 };
	int rc = ids->count ? db_files_contains(path, ids) : 0;

	if (rc <= 0)
		return rc < 0 ? fail_with(path, rc, err) : 0;
	if (starts_with(basename(path), "padi") && record_db_list_adopted(&adopted, err) < 0)
		return -1;
	if ((rc = db_files_contains(path, &adopted)) == 0 && (rc = db_files_remove(path)) == 0)
		log_line("deleted the unreadable %s, as it held a terminal that was removed", path);
	return rc < 0 ? fail_with(path, rc, err) : 0;
}

static bool is_missing(const char *path)
{
	return access(path, F_OK) < 0 && errno == ENOENT;
}

/* A kill removes the saved screen too, so a terminal that has one has only lost its record. */
static bool was_removed(const char *id)
{
	AUTO(freep) char *screen = screen_file_path(id);

	return record_db_lacks(id) && is_missing(screen);
}

/* The copy may be the last place that holds the values of --env. */
static int save_env_if_missing(const struct record *r, struct error *err)
{
	AUTO(freep) char *path = env_file_path(r->id);

	return r->env.count && is_missing(path) ? env_file_write(r->id, &r->env, err) : 0;
}

static int purge_copy(const char *path, const struct strv *ids, struct error *err)
{
	AUTO(records_free) struct records all = { 0 }, kept = { 0 }, removed = { 0 };
	AUTO(buf_free) struct buf image = { 0 };

	if (is_kept_aside(basename(path)))
		return purge_unreadable(path, ids, err);
	/* The fast path: most copies are of this version, and never had the terminals. */
	if (db_files_version(path) >= RECORD_TABLE_WITHOUT_ENV && db_files_contains(path, ids) == 0)
		return 0;
	int version = record_table_read(path, &all, err);
	if (version == 0 || (version < 0 && (err->kind == ERR_DATABASE_DAMAGED ||
	                                     err->kind == ERR_DATABASE_TOO_OLD)))
		return purge_unreadable(path, ids, err);
	if (version < 0)
		return err->kind == ERR_DATABASE ? -1 : 0;

	bool is_old = version < RECORD_TABLE_WITHOUT_ENV;
	for (size_t i = 0; i < all.count; i++) {
		struct record *r = &all.items[i];

		if (strv_has_sorted(ids, r->id) || (is_old && was_removed(r->id)))
			records_take(&removed, r);
		else if (save_env_if_missing(r, err) < 0)
			return -1;
		else
			records_take(&kept, r);
	}
	if (!is_old && !removed.count)
		return 0;
	if (kept.count &&
	    record_table_serialize_without(path, version, &kept, &removed, &image, err) < 0)
		return -1;
	int rc = kept.count ? db_files_replace(path, buf_bytes(&image)) : db_files_remove(path);
	return rc < 0 ? fail_with(path, rc, err) : 0;
}

/* A padi that was killed while it wrote a database leaves a draft. */
static int remove_drafts(void)
{
	AUTO(freep) char *backups = backup_folder();
	int rc = file_remove_prefixed(state_root.machine, DB_FILES_DRAFT);

	return rc < 0 ? rc : file_remove_prefixed(backups, DB_FILES_DRAFT);
}

int backup_purge(const struct strv *ids, struct error *err)
{
	AUTO(strv_free) struct strv paths = { 0 };
	struct error cause;
	int rc = list_all(&paths);

	if (rc < 0 || (rc = remove_drafts()) < 0)
		rc = fail_with(state_root.machine, rc, err);
	for (size_t i = 0; i < paths.count; i++) {
		if (purge_copy(paths.items[i], ids, &cause) < 0) {
			*err = cause;
			rc = -1;
		}
	}
	return rc;
}
