#include "padi/base/tree_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"

#define DRAFT_PREFIX ".kolu-draft-"

enum { BLOCK_BYTES = 64 * 1024, DEPTH_MAX = 16, TOTAL_MAX_MIB = 2048 };

struct tree_copier {
	enum tree_copy_mode mode;
	int64_t left_bytes;
};

static int sync_fd(int fd)
{
	return fsync(fd) < 0 && errno != EINVAL ? -errno : 0;
}

/* The folder at the first len bytes of path. With O_PATH, a folder need not be readable. */
static int descend(int start, const char *path, size_t len, bool creates)
{
	AUTO(freep) char *names = xstrndup(path, len);
	AUTO(closep) int fd = openat(start, *path == '/' ? "/" : ".", O_PATH | O_CLOEXEC);
	char *rest = names;

	for (const char *name; fd >= 0 && (name = strsep(&rest, "/"));) {
		if (!*name)
			continue;
		AUTO(closep) int parent = fd_take(&fd);

		if (creates && faccessat(parent, name, F_OK, 0) < 0 &&
		    mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
			return -errno;
		fd = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	}
	if (fd < 0)
		return -errno;
	int readable = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return readable < 0 ? -errno : readable;
}

int tree_open_folder(const char *path, bool creates)
{
	return *path == '/' ? descend(AT_FDCWD, path, strlen(path), creates) : -EINVAL;
}

static int open_parent(int folder, const char *path, bool creates)
{
	return descend(folder, path, (size_t)(basename(path) - path), creates);
}

int tree_open_file(int folder, const char *path, int flags)
{
	AUTO(closep) int parent = open_parent(folder, path, false);
	struct stat st;

	if (parent < 0)
		return parent;
	AUTO(closep)
	int fd = openat(parent, basename(path), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st) < 0)
		return -errno;
	return S_ISREG(st.st_mode) ? fd_take(&fd) : -EINVAL;
}

static bool have_same_start(int a, int b, off_t len)
{
	AUTO(freep) uint8_t *left = xcalloc(2, BLOCK_BYTES);
	uint8_t *right = left + BLOCK_BYTES;

	for (off_t at = 0; at < len; at += BLOCK_BYTES) {
		ssize_t n = MIN(len - at, BLOCK_BYTES);

		if (pread(a, left, (size_t)n, at) != n || pread(b, right, (size_t)n, at) != n ||
		    memcmp(left, right, (size_t)n) != 0)
			return false;
	}
	return true;
}

/* Append to `out` what `in` has from an offset on, up to its size in *st. */
static int append_rest(int in, const struct stat *st, off_t at, int out, enum tree_copy_mode mode)
{
	AUTO(freep) uint8_t *block = xcalloc(1, BLOCK_BYTES);

	for (ssize_t n = 1; n && at < st->st_size; at += n) {
		n = pread(in, block, (size_t)MIN(st->st_size - at, BLOCK_BYTES), at);
		int rc = n < 0 ? -errno : fd_write_all(out, (struct bytes){ block, (size_t)n });

		if (rc < 0)
			return rc;
	}
	if (mode == TREE_COPY_UPDATE)
		futimens(out, (struct timespec[]){ st->st_atim, st->st_mtim });
	return sync_fd(out);
}

static int publish(int folder, const char *draft, const char *name, enum tree_copy_mode mode)
{
	if (mode == TREE_COPY_UPDATE)
		return renameat(folder, draft, folder, name) < 0 ? -errno : 0;
	int rc = renameat2(folder, draft, folder, name, RENAME_NOREPLACE);

	if (rc < 0 && (errno == EINVAL || errno == ENOSYS)) /* NFS lacks that flag */
		rc = linkat(folder, draft, folder, name, 0);
	return rc < 0 && errno != EEXIST ? -errno : 0;
}

static int copy_whole(int in, const struct stat *st, int to, const char *name,
                      enum tree_copy_mode mode)
{
	AUTO(freep) char *draft = xasprintf(DRAFT_PREFIX "%d", gettid());

	unlinkat(to, draft, 0);
	AUTO(closep) int out = openat(to, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	int rc = out < 0 ? -errno : append_rest(in, st, 0, out, mode);

	if (rc == 0)
		rc = publish(to, draft, name, mode);
	unlinkat(to, draft, 0);
	return rc < 0 ? rc : sync_fd(to);
}

static int copy_file(struct tree_copier *copier, int from, int to, const char *name)
{
	AUTO(closep) int in = tree_open_file(from, name, O_RDONLY);
	struct stat st, old;

	if (in < 0)
		return in == -ENOENT ? 0 : in;
	if (fstat(in, &st) < 0)
		return -errno;
	copier->left_bytes -= st.st_size;
	if (copier->left_bytes < 0)
		return -EFBIG;
	if (fstatat(to, name, &old, AT_SYMLINK_NOFOLLOW) < 0)
		return copy_whole(in, &st, to, name, copier->mode);
	if (copier->mode == TREE_COPY_MISSING ||
	    (old.st_size == st.st_size && old.st_mtim.tv_sec == st.st_mtim.tv_sec &&
	     old.st_mtim.tv_nsec == st.st_mtim.tv_nsec))
		return 0;
	/* A file that has only grown, as a log does, costs no more writing than its new part. */
	AUTO(closep) int out = tree_open_file(to, name, O_RDWR | O_APPEND);
	if (out >= 0 && old.st_size <= st.st_size && have_same_start(in, out, old.st_size))
		return append_rest(in, &st, old.st_size, out, copier->mode);
	return copy_whole(in, &st, to, name, copier->mode);
}

static int copy_entry(struct tree_copier *copier, int from, int to, const char *name, int depth)
{
	struct stat st;

	if (fstatat(from, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -errno;
	if (S_ISREG(st.st_mode))
		return starts_with(name, DRAFT_PREFIX) ? 0 : copy_file(copier, from, to, name);
	if (!S_ISDIR(st.st_mode))
		return 0;
	if (depth == DEPTH_MAX)
		return -ELOOP;
	AUTO(closep) int source = descend(from, name, strlen(name), false);
	AUTO(closep) int target = source < 0 ? source : descend(to, name, strlen(name), true);
	AUTO(freep) char *opened = xasprintf("/proc/self/fd/%d", source);
	AUTO(strv_free) struct strv names = { 0 };
	int rc = target < 0 ? target : file_list(opened, &names);

	for (size_t i = 0; rc == 0 && i < names.count; i++)
		rc = copy_entry(copier, source, target, names.items[i], depth + 1);
	return rc;
}

int tree_copy(int from, int to, const char *path, enum tree_copy_mode mode)
{
	struct tree_copier copier = { mode, (int64_t)TOTAL_MAX_MIB * MIB };
	AUTO(closep) int source = open_parent(from, path, false);

	if (source < 0)
		return source == -ENOENT ? 0 : source;
	AUTO(closep) int target = open_parent(to, path, true);

	return target < 0 ? target : copy_entry(&copier, source, target, basename(path), 0);
}
