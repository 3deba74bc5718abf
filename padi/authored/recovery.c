#include "padi/authored/recovery.h"

#include "padi/archive.h"
#include "padi/authored/backup.h"
#include "padi/authored/database.h"
#include "padi/authored/tombstone.h"
#include "padi/base/text.h"
#include "proto/base/clock.h"
#include "proto/base/file.h"

enum { DEFAULT_COLS = 80, DEFAULT_ROWS = 24 };

void recovery_free(struct recovery *r)
{
	free(r->backup);
	records_free(&r->records);
	*r = (struct recovery){ 0 };
}

/* Sleeping, so that `restore` starts nothing that may have been closed. kaval's list corrects that
 * for one that runs. */
static struct record record_for_screen(const char *machine_folder, const char *id)
{
	AUTO(freep) char *path = archive_path(machine_folder, id);
	AUTO(archive_free) struct archive archive = { 0 };
	int64_t now = clock_epoch_ms();
	struct record r = { .launch = LAUNCH_ADOPTED,
		            .created_at = now,
		            .launched_at = now,
		            .life = { LIFE_SLEEPING, .sleeping = { 0, now } },
		            .saved = { .cols = DEFAULT_COLS, .rows = DEFAULT_ROWS } };
	struct screen_head head;
	struct error ignored;

	id_copy(r.id, id);
	if (archive_read(path, &archive, &ignored) == 0 &&
	    screen_head_read(buf_bytes(&archive.screen.image), &head) == 0)
		r.saved = (struct saved){ NULL, head.cols, head.rows, archive.screen.offset, 0 };
	return r;
}

static int read_newest(const struct strv *backups, struct records *stored, struct recovery *out,
                       struct error *err)
{
	for (size_t i = 0; i < backups->count; i++) {
		int found = database_read(backups->items[i], stored, err);

		if (found > 0) {
			out->backup = xstrdup(backups->items[i]);
			return 0;
		}
		if (found < 0 && streq(err->kind, "database"))
			return -1;
		out->unsound_backups++;
	}
	return 0;
}

int recovery_read(const char *machine_folder, struct recovery *out, struct error *err)
{
	AUTO(freep) char *screen_folder = archive_path(machine_folder, "");
	AUTO(strv_free)
	struct strv backups = { 0 }, removed = { 0 }, screens = { 0 }, known = { 0 };
	AUTO(records_free) struct records stored = { 0 };
	int rc;

	if ((rc = backup_list(machine_folder, &backups)) < 0 ||
	    (rc = tombstone_list(machine_folder, &removed)) < 0 ||
	    (rc = file_list(screen_folder, &screens)) < 0)
		return FAIL(err, "database", "cannot look for backups in %s: %s", machine_folder,
		            strerror(-rc));
	if (read_newest(&backups, &stored, out, err) < 0)
		return -1;

	texts_sort(&removed);
	for (size_t i = 0; i < stored.count; i++) {
		if (texts_have(&removed, stored.items[i].id))
			continue;
		strv_add(&known, stored.items[i].id);
		records_take(&out->records, &stored.items[i]);
	}
	texts_sort(&known);
	for (size_t i = 0; i < screens.count; i++) {
		const char *id = screens.items[i];

		if (!id_valid(bytes_of(id)) || texts_have(&known, id))
			continue;
		out->unknown_screens++;
		struct record r = record_for_screen(machine_folder, id);
		records_take(&out->records, &r);
	}
	/* What became of a removed parent's own parent is not known. */
	for (size_t i = 0; i < out->records.count; i++) {
		struct record *r = &out->records.items[i];

		if (r->parent_id && !texts_have(&known, r->parent_id))
			text_set(&r->parent_id, NULL);
	}
	return 0;
}
