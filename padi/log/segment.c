#include "padi/log/segment.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "padi/base/state_root.h"
#include "padi/base/text.h"
#include "proto/lib/fd.h"
#include "proto/lib/file.h"

#define SEGMENT_SUFFIX ".v1.zst"
enum { START_DIGITS = 20, WINDOW_BYTES = 2 * KIB };

static const char *const PREFIXES[LOG_STREAMS] = { "output-", "lines-" };

char *segment_folder(const char *id)
{
	return xasprintf("%s/log/%s", state_root.machine, id);
}

char *segment_path(const char *id, enum log_stream stream, uint64_t start)
{
	AUTO(freep) char *folder = segment_folder(id);

	return xasprintf("%s/%s%0*" PRIu64 SEGMENT_SUFFIX, folder, PREFIXES[stream], START_DIGITS,
	                 start);
}

bool segment_parse_name(const char *name, enum log_stream *stream_out, uint64_t *start_out)
{
	for (enum log_stream stream = 0; stream < LOG_STREAMS; stream++) {
		const char *digits = text_after(name, PREFIXES[stream]);

		if (!digits || strspn(digits, "0123456789") != START_DIGITS ||
		    !streq(digits + START_DIGITS, SEGMENT_SUFFIX))
			continue;
		*stream_out = stream;
		*start_out = strtoull(digits, NULL, 10);
		return *start_out < INT64_MAX / 2;
	}
	return false;
}

/* *out gets the file from `at` on: at least len bytes, unless it ends sooner. Small frames share a
 * read. */
static int view(struct segment_file *file, uint64_t at, size_t len, struct bytes *out)
{
	struct buf *window = &file->window;

	if (at < file->window_at || at + len > file->window_at + window->len) {
		len = MAX(len, WINDOW_BYTES);
		window->len = 0;
		ssize_t n = pread(file->fd, buf_reserve(window, len), len, (off_t)at);

		if (n < 0)
			return -errno;
		window->len = (size_t)n;
		file->window_at = at;
	}
	*out = bytes_skip(buf_bytes(window), at - file->window_at);
	return 0;
}

static void add_place(struct segment_file *file, struct frame_place place)
{
	file->frames = xgrow(file->frames, file->count, sizeof place);
	file->frames[file->count++] = place;
}

/* After damage, it looks for the next sound head byte by byte. */
static int build_index(struct segment_file *file, enum log_stream stream,
                       const struct segment *segment)
{
	struct frame_place place = { 0 };
	struct bytes rest = { 0 };

	for (uint64_t position = segment->start; place.at + sizeof place.head <= segment->size;) {
		int rc = view(file, place.at, sizeof place.head, &rest);

		if (rc < 0 || rest.len < sizeof place.head)
			return rc;
		memcpy(&place.head, rest.ptr, sizeof place.head);
		if (!frame_head_is_valid(&place.head, stream, place.at) ||
		    place.head.start < position ||
		    place.at + frame_size(&place.head) > segment->size) {
			place.at++;
			continue;
		}
		add_place(file, place);
		position = place.head.end;
		place.at += frame_size(&place.head);
	}
	return 0;
}

static void close_file(struct segment_file *file)
{
	if (file->is_open)
		closep(&file->fd);
	file->is_open = false;
	file->count = file->window.len = 0;
}

int segment_open(struct segment_file *file, const char *id, enum log_stream stream,
                 const struct segment *segment)
{
	AUTO(freep) char *path = segment_path(id, stream, segment->start);

	close_file(file);
	file->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (file->fd < 0)
		return errno == ENOENT ? 0 : -errno;
	file->is_open = true;
	return build_index(file, stream, segment);
}

void segment_close(struct segment_file *file)
{
	close_file(file);
	free(file->frames);
	buf_free(&file->window);
	ZSTD_freeDCtx(file->zstd);
	*file = (struct segment_file){ 0 };
}

int segment_read(struct segment_file *file, size_t index, struct frame *out)
{
	const struct frame_place *place = &file->frames[index];
	size_t len = frame_size(&place->head) - sizeof place->head;
	struct bytes rest = { 0 };

	if (!file->zstd && !(file->zstd = ZSTD_createDCtx()))
		return -ENOMEM;
	int rc = view(file, place->at + sizeof place->head, len, &rest);

	rest.len = MIN(rest.len, len);
	return rc < 0 ? rc : frame_decode(file->zstd, &place->head, rest, out);
}

int segment_cut(const char *id, enum log_stream stream, const struct segment *segment)
{
	AUTO(freep) char *path = segment_path(id, stream, segment->start);
	AUTO(closep) int fd = open(path, O_WRONLY | O_CLOEXEC);

	return fd < 0 || ftruncate(fd, (off_t)segment->size) < 0 ? -errno : 0;
}

int segment_append(const char *id, enum log_stream stream, const struct segment *segment,
                   struct buf *stored, uint64_t segment_max)
{
	AUTO(freep) char *folder = segment_folder(id);
	AUTO(freep) char *path = segment_path(id, stream, segment->start);
	int rc = segment->size ? 0 : file_make_directory(folder);

	if (rc < 0)
		return rc;
	AUTO(closep)
	int fd = open(path,
	              O_WRONLY | O_APPEND | O_CLOEXEC | (segment->size ? 0 : O_CREAT | O_TRUNC),
	              0600);
	if (fd < 0)
		return -errno;
	frame_seal(stored, segment->size);
	rc = fd_write_all(fd, buf_bytes(stored));
	if (rc < 0 && !segment->size)
		unlink(path);
	if (rc == 0 && segment->size + stored->len >= segment_max)
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
	return rc;
}

int segment_sync_folders(const char *id)
{
	AUTO(freep) char *own = segment_folder(id), *all = segment_folder("");
	int rc = file_sync(own);

	if (rc == 0)
		rc = file_sync(all);
	return rc < 0 ? rc : file_sync(state_root.machine);
}
