#include "padi/sensors/agents/jsonl.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/hash.h"
#include "proto/lib/utf8.h"

enum { HASHED_BYTES = 64, FIRST_LINE_MAX = 256 * KIB, ESCAPE_LEN = 6 };

/* 0xd800 or 0xdc00 if text starts with the JSON escape of a high or low surrogate; else 0. */
static unsigned surrogate_at(const char *text)
{
	if (text[0] != '\\' || text[1] != 'u' || tolower((uint8_t)text[2]) != 'd')
		return 0;
	for (size_t i = 3; i < ESCAPE_LEN; i++)
		if (!isxdigit((uint8_t)text[i]))
			return 0;
	return text[3] < '8' ? 0 : tolower((uint8_t)text[3]) < 'c' ? 0xd800 : 0xdc00;
}

json_t *jsonl_parse(struct bytes text)
{
	enum { FLAGS = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL };
	json_t *value = json_loadb((const char *)text.ptr, text.len, FLAGS, NULL);
	AUTO(buf_free) struct buf repaired = { 0 };

	if (value)
		return value;
	utf8_repair(&repaired, text);
	for (char *at = buf_str(&repaired); (at = strchr(at, '\\')) && at[1]; at += 2) {
		if (surrogate_at(at) == 0xd800 && surrogate_at(at + ESCAPE_LEN) == 0xdc00)
			at += ESCAPE_LEN;
		else if (surrogate_at(at))
			at[2] = at[3] = at[4] = 'f', at[5] = 'd';
	}
	return json_loadb(buf_str(&repaired), repaired.len, FLAGS, NULL);
}

/* O_NONBLOCK keeps the open from hanging if a FIFO has taken the file's place. */
static int open_regular(const char *path, struct stat *st)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

	if (fd < 0 || fstat(fd, st) < 0)
		return -errno;
	return S_ISREG(st->st_mode) ? fd_take(&fd) : -EINVAL;
}

static struct bytes read_range(int fd, off_t from, off_t to, struct buf *into)
{
	size_t wanted = to > from ? (size_t)(to - from) : 0;
	ssize_t len = wanted ? pread(fd, buf_reserve(into, wanted), wanted, from) : 0;

	into->len = len > 0 ? (size_t)len : 0;
	return buf_bytes(into);
}

static uint64_t hash_before(int fd, off_t offset)
{
	AUTO(buf_free) struct buf last = { 0 };

	return hash_bytes(read_range(fd, MAX(offset - HASHED_BYTES, 0), offset, &last));
}

static void follow_until(struct jsonl *at, const char *path, off_t until, jsonl_row *each,
                         void *context)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct stat st = { 0 };
	AUTO(closep) int fd = open_regular(path, &st);
	if (fd < 0)
		return;

	st.st_size = MIN(st.st_size, until);
	if (at->offset && (st.st_dev != at->device || st.st_ino != at->inode ||
	                   hash_before(fd, at->offset) != at->hash)) {
		*at = (struct jsonl){ 0 };
		each(context, NULL);
	}
	if (st.st_size - at->offset > JSONL_WINDOW) {
		at->offset = st.st_size - JSONL_WINDOW;
		at->mid_row = true;
	}
	struct bytes in = read_range(fd, at->offset, st.st_size, &text);
	for (; memchr(in.ptr, '\n', in.len); at->mid_row = false) {
		struct bytes line = bytes_take_line(&in);
		AUTO(json_decrefp) json_t *row = at->mid_row ? NULL : jsonl_parse(line);

		if (json_is_object(row))
			each(context, row);
		at->offset += (off_t)line.len;
	}
	if (at->mid_row)
		at->offset += (off_t)in.len;
	at->device = st.st_dev;
	at->inode = st.st_ino;
	at->hash = hash_before(fd, at->offset);
}

void jsonl_follow(struct jsonl *at, const char *path, jsonl_row *each, void *context)
{
	follow_until(at, path, INT64_MAX, each, context);
}

void jsonl_read_until(const char *path, off_t end, jsonl_row *each, void *context)
{
	follow_until(&(struct jsonl){ 0 }, path, end, each, context);
}

static json_t *read_start(const char *path, bool one_line)
{
	AUTO(buf_free) struct buf start = { 0 };
	struct stat st = { 0 };
	AUTO(closep) int fd = open_regular(path, &st);
	if (fd < 0)
		return NULL;

	if (!one_line && st.st_size > JSONL_WHOLE_MAX)
		return NULL;
	struct bytes text =
	        read_range(fd, 0, one_line ? MIN(st.st_size, FIRST_LINE_MAX) : st.st_size, &start);
	return jsonl_parse(one_line ? bytes_take_line(&text) : text);
}

json_t *jsonl_first(const char *path)
{
	return read_start(path, true);
}

json_t *jsonl_whole(const char *path)
{
	return read_start(path, false);
}
