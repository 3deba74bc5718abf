#include "padi/authored/tombstone.h"

#include <errno.h>
#include <unistd.h>

#include "padi/authored/backup.h"
#include "padi/authored/database.h"
#include "padi/base/text.h"
#include "proto/base/file.h"

static char *folder_in(const char *machine_folder)
{
	return xasprintf("%s/removed", machine_folder);
}

int tombstone_add(const char *machine_folder, const char *id)
{
	AUTO(freep) char *folder = folder_in(machine_folder);

	return file_create_empty(folder, id);
}

int tombstone_remove(const char *machine_folder, const char *id)
{
	AUTO(freep) char *folder = folder_in(machine_folder);
	AUTO(freep) char *path = xasprintf("%s/%s", folder, id);

	return unlink(path) < 0 && errno != ENOENT ? -errno : 0;
}

int tombstone_list(const char *machine_folder, struct strv *out)
{
	AUTO(freep) char *folder = folder_in(machine_folder);

	return file_list(folder, out);
}

void tombstone_prune(const char *machine_folder)
{
	AUTO(strv_free) struct strv ids = { 0 }, backups = { 0 }, held = { 0 };
	struct error err;

	if (tombstone_list(machine_folder, &ids) < 0 || !ids.count ||
	    backup_list(machine_folder, &backups) < 0)
		return;
	for (size_t i = 0; i < backups.count; i++) {
		AUTO(records_free) struct records records = { 0 };

		if (database_read(backups.items[i], &records, &err) < 0 &&
		    !streq(err.kind, "database-damaged"))
			return;
		for (size_t k = 0; k < records.count; k++)
			strv_add(&held, records.items[k].id);
	}
	texts_sort(&held);
	for (size_t i = 0; i < ids.count; i++)
		if (!texts_have(&held, ids.items[i]))
			tombstone_remove(machine_folder, ids.items[i]);
}
