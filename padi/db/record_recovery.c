#include "padi/db/record_recovery.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/db/backup.h"
#include "padi/db/env_file.h"
#include "padi/db/record_table.h"
#include "padi/db/screen_file.h"
#include "proto/lib/clock.h"
#include "proto/lib/file.h"

enum { DEFAULT_COLS = 80, DEFAULT_ROWS = 24 };

void record_recovery_free(struct record_recovery *r)
{
	free(r->backup);
	records_free(&r->records);
	*r = (struct record_recovery){ 0 };
}

/* The record is sleeping, so that `restore` does not start a terminal that the user had closed. If
 * the terminal still runs, kaval's list corrects the state. */
static struct record record_for_screen(const char *id)
{
	AUTO(freep) char *path = screen_file_path(id);
	AUTO(screen_file_free) struct screen_file saved = { 0 };
	int64_t now = clock_epoch_ms();
	struct record r = { .launch = LAUNCH_ADOPTED,
		            .created_at = now,
		            .launched_at = now,
		            .life = { LIFE_SLEEPING, .sleeping = { 0, now } },
		            .saved = { .cols = DEFAULT_COLS, .rows = DEFAULT_ROWS } };
	struct screen_head head;
	struct error ignored;

	id_copy(r.id, id);
	if (screen_file_read(path, &saved, &ignored) == 0 &&
	    screen_head_read(buf_bytes(&saved.screen.image), &head) == 0)
		r.saved =
		        (struct saved_state){ NULL, head.cols, head.rows, saved.screen.offset, 0 };
	return r;
}

static int read_newest(const struct strv *backups, struct record_recovery *out, struct error *err)
{
	for (size_t i = 0; i < backups->count; i++) {
		int found = record_table_read(backups->items[i], &out->records, err);

		if (found > 0) {
			out->backup = xstrdup(backups->items[i]);
			return 0;
		}
		if (found < 0 && err->kind == ERR_DATABASE)
			return -1;
		out->bad_backups++;
	}
	return 0;
}

static struct record *find_record(const struct records *records, const char *id)
{
	for (size_t i = 0; i < records->count; i++)
		if (streq(records->items[i].id, id))
			return &records->items[i];
	return NULL;
}

int record_recovery_add_screens(struct records *records)
{
	AUTO(freep) char *folder = screen_file_path("");
	AUTO(strv_free) struct strv ids = { 0 };
	size_t known = records->count;
	int rc = file_list(folder, &ids);

	for (size_t i = 0; i < ids.count; i++) {
		struct record *backed_up = find_record(records, ids.items[i]);

		if (!id_valid(bytes_of(ids.items[i])) ||
		    (backed_up && backed_up->life.state != LIFE_STARTING))
			continue;
		AUTO(record_free) struct record r = record_for_screen(ids.items[i]);

		/* A backup may be taken in the middle of a start that then succeeds. */
		if (backed_up)
			backed_up->life = r.life;
		else
			records_take(records, &r);
	}
	return rc < 0 ? rc : (int)(records->count - known);
}

/* If there is no screen and no record was lost, the file is from a create that never finished. Its
 * record is then starting, and expires unless kaval lists the terminal. */
static struct record *add_for_env(const char *id, struct records *records, bool are_latest)
{
	AUTO(freep) char *screen = screen_file_path(id);
	struct record r = record_for_screen(id);

	if (are_latest && access(screen, F_OK) < 0 && errno == ENOENT)
		r.life = (struct life){ .state = LIFE_STARTING };
	records_take(records, &r);
	return &records->items[records->count - 1];
}

bool record_recovery_add_env(struct records *records, bool are_latest)
{
	AUTO(freep) char *folder = env_file_path("");
	AUTO(strv_free) struct strv ids = { 0 };
	size_t known = records->count;
	struct error ignored; /* a wake reads the file again, and reports the failure */

	file_list(folder, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		AUTO(strv_free) struct strv values = { 0 };
		const char *id = ids.items[i];

		if (!id_valid(bytes_of(id)))
			continue;
		struct record *r = find_record(records, id);

		env_file_read(id, &values, &ignored);
		if (!r)
			r = add_for_env(id, records, are_latest);
		record_fill_env(r, &values);
	}
	return records->count > known;
}

static int fail_to_list(int rc, struct error *err)
{
	return FAIL(err, ERR_DATABASE, "cannot look for backups in %s: %s", state_root.machine,
	            strerror(-rc));
}

int record_recovery_read(struct record_recovery *out, struct error *err)
{
	AUTO(strv_free) struct strv backups = { 0 };
	int rc = backup_list(&backups);

	if (rc < 0)
		return fail_to_list(rc, err);
	if (read_newest(&backups, out, err) < 0)
		return -1;
	rc = record_recovery_add_screens(&out->records);
	if (rc < 0)
		return fail_to_list(rc, err);
	out->unknown_screens = (size_t)rc;
	return 0;
}
