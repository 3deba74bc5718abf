#include "padi/git/chunk.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "proto/base/fd.h"
#include "proto/verbs/verbs.h"

/* Unlike the time of modification, that of the last change cannot be set back. */
static char *stamp_of(const struct stat *st)
{
	return xasprintf("%jx-%jx-%jx.%lx", (uintmax_t)st->st_ino, (uintmax_t)st->st_size,
	                 (uintmax_t)st->st_ctim.tv_sec, st->st_ctim.tv_nsec);
}

static int read_range(int fd, int64_t offset, size_t length, struct buf *out)
{
	while (out->len < length) {
		size_t wanted = length - out->len;
		ssize_t got = pread(fd, buf_reserve(out, wanted), wanted, offset + (off_t)out->len);

		if (got < 0 && errno != EINTR)
			return -1;
		if (!got)
			break;
		out->len += (size_t)MAX(got, 0);
	}
	return 0;
}

int chunk_read(const struct layout *l, value *args, struct pack *out, struct error *err)
{
	AUTO(freep) char *given = value_strdup(args, "filePath");
	AUTO(freep) char *path = files_relative(l->top, given, err);
	AUTO(buf_free) struct buf data = { 0 };
	int64_t offset = value_int(args, "offset", 0);
	int64_t length = value_int(args, "length", VERB_CHUNK_MAX);
	struct stat st;
	AUTO(closep) int found = path ? files_open(l->top, path, true, &st, err) : -1;

	AUTO(closep) int fd = found < 0 ? -1 : files_reopen(found, path, err);

	if (fd < 0)
		return -1;
	if (read_range(fd, offset, (size_t)MAX(0, MIN(length, st.st_size - offset)), &data) < 0)
		return FAIL_SYSTEM(err, "cannot read %s", path);

	/* The stamp is from before the reading, so a write during it shows in the next. */
	AUTO(freep) char *stamp = stamp_of(&st);
	pack_bin(out, "data", buf_bytes(&data));
	pack_int(out, "size", st.st_size);
	pack_str(out, "stamp", stamp);
	return 0;
}
