#include "padi/git/tool_files.h"

#include <errno.h>
#include <unistd.h>

#include "padi/git/confined_file.h"
#include "padi/git/porcelain.h"
#include "padi/git/safe_view.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"
#include "proto/verbs/verbs.h"

enum { LISTING_MAX = 4 * MIB, LINE_SEARCH_MAX = 64 * MIB };

int tool_files_list(const struct repo_layout *repo, value *args UNUSED, struct pack *out,
                    struct error *err)
{
	AUTO(safe_view_free) struct safe_view view = { .directory = repo->top };
	AUTO(buf_free) struct buf listing = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	int status = safe_view_read(
	        &view, &(struct safe_view_options){ .output_max = LISTING_MAX },
	        WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard"), &listing,
	        err);

	if (status && err->kind != ERR_TOO_LARGE)
		return -1;
	struct bytes rest = buf_bytes(&listing);
	for (const char *path; (path = porcelain_field(&rest));)
		strv_add(&paths, path);
	strv_sort(&paths);
	pack_list(out, "paths");
	/* git lists a file with a conflict once for each side. */
	for (size_t i = 0; i < paths.count; i++)
		if (!i || !streq(paths.items[i], paths.items[i - 1]))
			pack_str(out, NULL, paths.items[i]);
	pack_end(out);
	if (status)
		pack_bool(out, "truncated", true);
	return 0;
}

static int open_file(const char *top, const char *given, struct stat *st, struct error *err)
{
	AUTO(freep) char *path = confined_file_path(top, given, err);
	AUTO(closep) int found = path ? confined_file_open(top, path, true, st, err) : -1;

	return found < 0 ? -1 : confined_file_reopen(found, path, err);
}

/* Fill the empty *out with up to length bytes. */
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

int tool_files_read_bytes(const struct repo_layout *repo, value *args, struct pack *out,
                          struct error *err)
{
	AUTO(freep) char *path = value_strdup(args, "filePath");
	AUTO(buf_free) struct buf data = { 0 };
	int64_t offset = value_int(args, "offset", 0);
	int64_t length = value_int(args, "length", VERB_CHUNK_MAX);
	struct stat st;
	AUTO(closep) int fd = open_file(repo->top, path, &st, err);

	if (fd < 0)
		return -1;
	if (read_range(fd, offset, (size_t)MAX(0, MIN(length, st.st_size - offset)), &data) < 0)
		return FAIL_SYSTEM(err, "cannot read %s", path);

	/* The stamp is from before the read, so a write during it changes the next stamp. It uses
	 * the ctime, which unlike the mtime cannot be set back. */
	AUTO(freep)
	char *stamp = xasprintf("%jx-%jx-%jx.%lx", (uintmax_t)st.st_ino, (uintmax_t)st.st_size,
	                        (uintmax_t)st.st_ctim.tv_sec, st.st_ctim.tv_nsec);
	pack_bin(out, "data", buf_bytes(&data));
	pack_int(out, "size", st.st_size);
	pack_str(out, "stamp", stamp);
	return 0;
}

/* The offset at which a line starts, or the file's size if it has fewer lines. */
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

int tool_files_read_text(const struct repo_layout *repo, value *args, struct pack *out,
                         struct error *err)
{
	if (value_get(args, "offset") && value_get(args, "line"))
		return FAIL(err, ERR_BAD_ARGUMENT, "give offset or line, not both");

	AUTO(freep) char *path = value_strdup(args, "filePath");
	AUTO(buf_free) struct buf text = { 0 };
	size_t len = (size_t)value_int(args, "maxBytes", CONFINED_FILE_REPLY_MAX);
	struct stat st;
	AUTO(closep) int fd = open_file(repo->top, path, &st, err);
	int64_t start = fd < 0 ? -1 : find_line(fd, path, value_int(args, "line", 1), err);

	if (start < 0 ||
	    (value_bool(args, "refuseIgnored") && confined_file_refuse_ignored(fd, path, err) < 0))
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
