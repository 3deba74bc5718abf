/* The file is a line, "kolu-env VERSION CHECKSUM", and then each NAME=VALUE with a NUL after it. */
#include "padi/db/env_file.h"

#include <errno.h>
#include <inttypes.h>

#include "padi/base/state_root.h"
#include "proto/lib/file.h"
#include "proto/lib/hash.h"

#define VERSION "1"

enum { FILE_MAX = 64 * MIB };

char *env_file_path(const char *id)
{
	return xasprintf("%s/env/%s", state_root.machine, id);
}

static void encode(const struct strv *env, struct buf *file)
{
	AUTO(buf_free) struct buf body = { 0 };

	for (size_t i = 0; i < env->count; i++)
		buf_add(&body, env->items[i], strlen(env->items[i]) + 1);
	buf_printf(file, "kolu-env " VERSION " %016" PRIx64 "\n", hash_bytes(buf_bytes(&body)));
	buf_add(file, body.ptr, body.len);
}

int env_file_write(const char *id, const struct strv *env, struct error *err)
{
	AUTO(freep) char *folder = env_file_path("");
	AUTO(freep) char *path = env_file_path(id);
	AUTO(buf_free) struct buf file = { 0 }, present = { 0 };
	int rc;

	encode(env, &file);
	if (file_read(path, file.len, &present) == 0 &&
	    bytes_equal(buf_bytes(&present), buf_bytes(&file)))
		return 0;
	if ((rc = file_make_directory(folder)) < 0 ||
	    (rc = file_replace(path, buf_bytes(&file))) < 0 || (rc = file_sync(folder)) < 0)
		return FAIL(err, ERR_SYSTEM, "cannot write %s: %s", path, strerror(-rc));
	return 0;
}

int env_file_read(const char *id, struct strv *env, struct error *err)
{
	AUTO(freep) char *path = env_file_path(id);
	AUTO(buf_free) struct buf file = { 0 }, expected = { 0 };
	AUTO(strv_free) struct strv found = { 0 };
	int rc = file_read(path, FILE_MAX, &file);

	if (rc < 0)
		return FAIL(err, ERR_SYSTEM, "cannot read %s: %s", path, strerror(-rc));
	const char *text = buf_str(&file);
	for (size_t at = strcspn(text, "\n") + 1; at < file.len; at += strlen(text + at) + 1)
		if (strchr(text + at, '='))
			strv_add(&found, text + at);
	/* Encoding the values again checks the version, the checksum and the syntax at once. */
	encode(&found, &expected);
	if (!bytes_equal(buf_bytes(&expected), buf_bytes(&file)))
		return FAIL(err, ERR_DAMAGED, "%s is damaged, or from a newer kolu", path);
	strv_add_all(env, found.items);
	return 0;
}

int env_file_remove(const char *id, struct error *err)
{
	AUTO(freep) char *folder = env_file_path("");
	int rc = file_remove_prefixed(folder, id);

	if (rc == 0)
		rc = file_sync(folder);
	return rc < 0 && rc != -ENOENT
	               ? FAIL(err, ERR_SYSTEM, "cannot remove %s%s: %s", folder, id, strerror(-rc))
	               : 0;
}
