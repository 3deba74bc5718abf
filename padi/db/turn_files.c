#include "padi/db/turn_files.h"

#include <errno.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "proto/lib/file.h"
#include "proto/lib/id.h"

/* A snapshot that is under way may still add a file while the folder is removed. */
enum { REMOVE_TRIES = 5 };

static char *parent_folder(void)
{
	return xasprintf("%s/turns", state_root.machine);
}

char *turn_files_path(const char *id, const char *name)
{
	return xasprintf("%s/turns/%s%s%s", state_root.machine, id, *name ? "/" : "", name);
}

void turn_files_list_ids(struct strv *ids)
{
	AUTO(freep) char *parent = parent_folder();
	AUTO(strv_free) struct strv names = { 0 };

	file_list(parent, &names);
	for (size_t i = 0; i < names.count; i++)
		if (id_valid(bytes_of(names.items[i])))
			strv_add(ids, names.items[i]);
}

static int make_folder(const char *folder)
{
	AUTO(freep) char *parent = parent_folder();
	int rc;

	if (access(folder, F_OK) == 0)
		return 0;
	/* A state root that has been deleted is not made again from here. */
	if (access(state_root.machine, F_OK) < 0)
		return -errno;
	if ((rc = file_make_directory(folder)) < 0 || (rc = file_sync(parent)) < 0)
		return rc;
	return file_sync(state_root.machine);
}

int turn_files_write(const char *id, const char *name, struct bytes content, struct error *err)
{
	AUTO(freep) char *folder = turn_files_path(id, "");
	AUTO(freep) char *path = turn_files_path(id, name);
	int rc;

	if ((rc = make_folder(folder)) < 0 || (rc = file_replace(path, content)) < 0 ||
	    (rc = file_sync(folder)) < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write %s: %s", path, strerror(-rc));
	return 0;
}

int turn_files_remove(const char *id, struct error *err)
{
	AUTO(freep) char *folder = turn_files_path(id, "");
	AUTO(freep) char *parent = parent_folder();

	if (access(folder, F_OK) < 0)
		return 0;
	for (int tries = 0; tries < REMOVE_TRIES && access(folder, F_OK) == 0; tries++)
		file_remove_tree(folder);
	if (access(folder, F_OK) == 0 || file_sync(parent) < 0)
		return FAIL(err, ERR_SYSTEM, "cannot remove %s", folder);
	return 0;
}
