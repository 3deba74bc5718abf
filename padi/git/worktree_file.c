#include "padi/git/worktree_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "padi/git/path_helpers.h"
#include "proto/lib/clock.h"
#include "proto/lib/fd.h"
#include "proto/lib/hash.h"

/* Upper bounds on one tick of a file system's clock, with and without fractions of a second. */
enum { FINE_TICK_MS = 50, COARSE_TICK_MS = 2100 };

enum file_mode worktree_file_mode(const struct stat *st)
{
	if (S_ISREG(st->st_mode))
		return st->st_mode & S_IXUSR ? MODE_EXECUTABLE : MODE_FILE;
	return S_ISDIR(st->st_mode)   ? MODE_FOLDER
	       : S_ISLNK(st->st_mode) ? MODE_SYMLINK
	                              : MODE_ABSENT;
}

uint64_t worktree_file_signature(const struct stat *st)
{
	int64_t fields[] = { (int64_t)st->st_ino, st->st_mode,         st->st_size,
		             st->st_mtim.tv_sec,  st->st_mtim.tv_nsec, st->st_ctim.tv_sec,
		             st->st_ctim.tv_nsec };
	uint8_t bytes[sizeof fields];

	memcpy(bytes, fields, sizeof fields);
	return hash_bytes((struct bytes){ bytes, sizeof bytes }) | 1;
}

bool worktree_file_is_racy(const struct stat *st)
{
	int64_t age_ms =
	        clock_epoch_ms() - st->st_ctim.tv_sec * 1000 - st->st_ctim.tv_nsec / 1000000;

	return age_ms < (st->st_ctim.tv_nsec ? FINE_TICK_MS : COARSE_TICK_MS);
}

int worktree_file_stat(const char *top, const char *path, struct stat *st)
{
	AUTO(freep) char *full = xasprintf("%s/%s", top, path);

	if (lstat(full, st) < 0)
		return errno == ENOTDIR || errno == ELOOP ? -ENOENT : -errno;
	AUTO(freep) char *parent = path_parent(full);
	AUTO(freep) char *real = realpath(parent, NULL);
	return streq_ptr(real, parent) ? 0 : -ENOENT;
}

int worktree_file_read(const char *top, const char *path, enum file_mode mode, struct buf *out)
{
	AUTO(freep) char *full = xasprintf("%s/%s", top, path);
	struct stat st;

	if (mode == MODE_SYMLINK) {
		ssize_t len = readlink(full, (char *)buf_reserve(out, PATH_MAX), PATH_MAX);

		if (len < 0)
			return -errno;
		out->len += (size_t)len;
		return 0;
	}
	/* It may have been replaced with a FIFO since its mode was read. */
	AUTO(closep) int fd = open(full, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st) < 0)
		return -errno;
	return S_ISREG(st.st_mode) ? fd_read_all(fd, WORKTREE_FILE_MAX, out) : -EINVAL;
}

bool crlf_remove(struct buf *text)
{
	bool is_reversible = true;
	size_t kept = 0;

	for (size_t i = 0; i < text->len; i++) {
		if (text->ptr[i] == '\r' && i + 1 < text->len && text->ptr[i + 1] == '\n')
			i++;
		else if (text->ptr[i] == '\n')
			is_reversible = false;
		text->ptr[kept++] = text->ptr[i];
	}
	text->len = kept;
	return is_reversible;
}

void crlf_add(struct buf *text)
{
	struct buf converted = { 0 };

	for (size_t i = 0; i < text->len; i++) {
		if (text->ptr[i] == '\n')
			buf_byte(&converted, '\r');
		buf_byte(&converted, text->ptr[i]);
	}
	buf_free(text);
	*text = converted;
}
