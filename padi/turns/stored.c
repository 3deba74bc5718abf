#include "padi/turns/stored.h"

#include <errno.h>
#include <zstd.h>

#include "padi/db/turn_files.h"
#include "proto/lib/file.h"

enum { VERSION = 1, LEVEL = 1, CONTENT_MAX = 192 * MIB };

void stored_free(struct stored *s)
{
	msgpack_unpacked_destroy(&s->room);
	buf_free(&s->content);
	*s = (struct stored){ 0 };
}

void stored_encode(struct pack *map, struct buf *file)
{
	ZSTD_CCtx *context = ZSTD_createCCtx();

	pack_finish(map);
	pack_int(map, "version", VERSION);
	struct bytes content = pack_finish(map);
	size_t room = ZSTD_compressBound(content.len);

	if (!context)
		abort();
	ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
	ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
	size_t len =
	        ZSTD_compress2(context, buf_reserve(file, room), room, content.ptr, content.len);

	ZSTD_freeCCtx(context);
	if (ZSTD_isError(len))
		abort();
	file->len += len;
}

int stored_decode(struct bytes file, struct stored *out)
{
	unsigned long long size = ZSTD_getFrameContentSize(file.ptr, file.len);

	if (!size || size > CONTENT_MAX ||
	    ZSTD_decompress(buf_reserve(&out->content, size), size, file.ptr, file.len) != size)
		return -EBADMSG;
	out->content.len = size;
	out->map = value_unpack(buf_bytes(&out->content), &out->room);
	int64_t version = value_int(out->map, "version", 0);

	return version == VERSION ? 0 : version > VERSION ? -EPROTONOSUPPORT : -EBADMSG;
}

int stored_write(const char *id, const char *name, struct pack *map, struct error *err)
{
	AUTO(buf_free) struct buf file = { 0 };

	stored_encode(map, &file);
	return turn_files_write(id, name, buf_bytes(&file), err);
}

int stored_read(const char *id, const char *name, struct stored *out, struct error *err)
{
	AUTO(freep) char *path = turn_files_path(id, name);
	AUTO(buf_free) struct buf file = { 0 };
	int rc = file_read(path, CONTENT_MAX, &file);

	if (rc == 0)
		rc = stored_decode(buf_bytes(&file), out);
	if (rc == -EBADMSG || rc == -EPROTONOSUPPORT)
		error_set(err, ERR_DAMAGED, "%s is %s", path,
		          rc == -EBADMSG ? "damaged" : "from a newer kolu");
	else if (rc < 0)
		error_set(err, ERR_SYSTEM, "cannot read %s: %s", path, strerror(-rc));
	return rc;
}

int64_t stored_count(value *map, const char *key)
{
	int64_t count = value_int(map, key, 0);

	return count > 0 && count < INT64_C(1) << 56 ? count : 0;
}
