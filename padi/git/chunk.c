#include "padi/git/chunk.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/verbs.h"

enum { LINE_SEARCH_MAX = 64 * MIB };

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

static int open_file(const struct layout *l, const char *given, struct stat *st, struct error *err)
{
	AUTO(freep) char *path = files_relative(l->top, given, err);
	AUTO(closep) int found = path ? files_open(l->top, path, true, st, err) : -1;

	return found < 0 ? -1 : files_reopen(found, path, err);
}

int chunk_read(const struct layout *l, value *args, struct pack *out, struct error *err)
{
	AUTO(freep) char *path = value_strdup(args, "filePath");
	AUTO(buf_free) struct buf data = { 0 };
	int64_t offset = value_int(args, "offset", 0);
	int64_t length = value_int(args, "length", VERB_CHUNK_MAX);
	struct stat st;
	AUTO(closep) int fd = open_file(l, path, &st, err);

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

/* The offset at which a line starts, or that of the file's end. */
static int64_t find_line(int fd, const char *path, int64_t line, struct error *err)
{
	AUTO(buf_free) struct buf data = { 0 };
	int64_t offset = 0;

	while (line > 1) {
		data.len = 0;
		if (offset >= LINE_SEARCH_MAX)
			return FAIL(err, ERR_TOO_LARGE,
			            "that line is not in the first %d MiB of %.600s; use offset",
			            LINE_SEARCH_MAX / MIB, path);
		if (read_range(fd, offset, VERB_CHUNK_MAX, &data) < 0)
			return FAIL_SYSTEM(err, "cannot read %s", path);
		if (!data.len)
			break;
		for (struct bytes rest = buf_bytes(&data); rest.len && line > 1;) {
			struct bytes taken = bytes_take_line(&rest);

			offset += (int64_t)taken.len;
			line -= taken.ptr[taken.len - 1] == '\n';
		}
	}
	return offset;
}

int chunk_read_text(const struct layout *l, value *args, struct pack *out, struct error *err)
{
	if (value_get(args, "offset") && value_get(args, "line"))
		return FAIL(err, ERR_BAD_ARGUMENT, "give offset or line, not both");

	AUTO(freep) char *path = value_strdup(args, "filePath");
	AUTO(buf_free) struct buf text = { 0 };
	size_t len = (size_t)value_int(args, "maxBytes", FILES_CONTENT_MAX);
	struct stat st;
	AUTO(closep) int fd = open_file(l, path, &st, err);
	int64_t start = fd < 0 ? -1 : find_line(fd, path, value_int(args, "line", 1), err);

	if (start < 0 || files_check_ignored(fd, path, args, err) < 0)
		return -1;
	start = MIN(value_int(args, "offset", start), st.st_size);
	if (read_range(fd, start, len + 1, &text) < 0)
		return FAIL_SYSTEM(err, "cannot read %s", path);
	bool more = text.len > len;
	if (more)
		text.len = utf8_whole_length(buf_bytes(&text), len);
	pack_text(out, "content", buf_bytes(&text));
	pack_bool(out, "truncated", more);
	if (more)
		pack_int(out, "nextOffset", start + (int64_t)text.len);
	return 0;
}
