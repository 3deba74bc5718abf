/* For LD_PRELOAD: makes padi's operations on files under the state root fail, or slow. It does
 * nothing in any other program. $KOLU_TEST_DISK_FAULTS names a file that holds a struct control,
 * which the test maps too (test/e2e/disk_faults.py). */
#undef _FORTIFY_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

struct control {
	_Atomic int64_t error; /* 0 for none. ENOSPC and EROFS spare the operations that they could
	                          not fail */
	_Atomic int64_t first, last; /* the operations to fail, counted from 1 */
	_Atomic int64_t delay_ms;    /* before each operation that changes something */
	_Atomic int64_t counted, failed, delayed;
	char root[PATH_MAX];
	char first_failure[256];
};

enum effect { READS, FREES, ALLOCATES };

static struct control *control;

__attribute__((constructor)) static void map_control(void)
{
	const char *path = getenv("KOLU_TEST_DISK_FAULTS");

	if (!path || strcmp(program_invocation_short_name, "padi") != 0)
		return;
	int fd = open(path, O_RDWR | O_CLOEXEC);
	void *map = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (map == MAP_FAILED)
		abort();
	close(fd);
	control = map;
}

static bool is_armed(void)
{
	return control && (control->error || control->delay_ms);
}

/* Sets errno if so. */
static bool path_fails(const char *operation, enum effect effect, const char *path)
{
	if (!is_armed() || strncmp(path, control->root, strlen(control->root)) != 0)
		return false;
	int64_t error = control->error;

	/* The log is written from the event loop, as an append does not wait for a real disk. */
	if (control->delay_ms && effect != READS && !strstr(path, ".log")) {
		control->delayed++;
		for (int64_t ms = 0; ms < control->delay_ms; ms += 5)
			usleep(5000);
	}
	if (!error || (error == ENOSPC && effect != ALLOCATES) ||
	    (error == EROFS && effect == READS))
		return false;
	int64_t number = ++control->counted;
	if (number < control->first || number > control->last)
		return false;
	if (!control->failed++)
		snprintf(control->first_failure, sizeof control->first_failure, "%s %s", operation,
		         path + strlen(control->root));
	errno = (int)error;
	return true;
}

static bool fd_fails(const char *operation, enum effect effect, int fd)
{
	char link[32], path[PATH_MAX];

	if (!is_armed())
		return false;
	int saved_errno = errno;
	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	long len = syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path - 1);
	path[len < 0 ? 0 : len] = 0;
	errno = saved_errno;
	return path_fails(operation, effect, path);
}

static bool exists(const char *path)
{
	return syscall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
}

static enum effect effect_of_open(const char *path, int flags)
{
	if (is_armed() && (flags & O_CREAT) && !exists(path))
		return ALLOCATES;
	return (flags & O_ACCMODE) == O_RDONLY ? READS : FREES;
}

static void *find_next(void *_Atomic *cached, const char *name)
{
	if (!*cached)
		*cached = dlsym(RTLD_NEXT, name);
	return *cached;
}

/* NOLINTBEGIN(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
#define NEXT(name)                                                                                 \
	((__typeof__(&name))({                                                                     \
		static void *_Atomic next;                                                         \
		find_next(&next, #name);                                                           \
	}))
#define WRAP(type, name, parameters, arguments, fails, effect, subject, failure)                   \
	type name parameters                                                                       \
	{                                                                                          \
		return fails(#name, effect, subject) ? failure : NEXT(name) arguments;             \
	}
#define ON_PATH(type, name, parameters, arguments, effect)                                         \
	WRAP(type, name, parameters, arguments, path_fails, effect, path, -1)
#define ON_FD(type, name, parameters, arguments, effect)                                           \
	WRAP(type, name, parameters, arguments, fd_fails, effect, fd, -1)
#define OPEN(name)                                                                                 \
	int name(const char *path, int flags, ...)                                                 \
	{                                                                                          \
		va_list rest;                                                                      \
		va_start(rest, flags);                                                             \
		mode_t mode = flags & (O_CREAT | O_TMPFILE) ? va_arg(rest, mode_t) : 0;            \
		va_end(rest);                                                                      \
		return path_fails(#name, effect_of_open(path, flags), path)                        \
		               ? -1                                                                \
		               : NEXT(name)(path, flags, mode);                                    \
	}

/* clang-format off */
OPEN(open)
OPEN(open64)
ON_PATH(int, access, (const char *path, int mode), (path, mode), READS)
ON_PATH(int, stat, (const char *path, struct stat *st), (path, st), READS)
ON_PATH(int, stat64, (const char *path, struct stat64 *st), (path, st), READS)
ON_PATH(int, lstat, (const char *path, struct stat *st), (path, st), READS)
ON_PATH(int, lstat64, (const char *path, struct stat64 *st), (path, st), READS)
ON_PATH(ssize_t, readlink, (const char *path, char *to, size_t n), (path, to, n), READS)
ON_PATH(int, mkdir, (const char *path, mode_t mode), (path, mode), is_armed() && exists(path) ? READS : ALLOCATES)
ON_PATH(int, symlink, (const char *target, const char *path), (target, path), ALLOCATES)
ON_PATH(int, rename, (const char *path, const char *to), (path, to), ALLOCATES)
ON_PATH(int, unlink, (const char *path), (path), FREES)
ON_PATH(int, rmdir, (const char *path), (path), FREES)
ON_PATH(int, chmod, (const char *path, mode_t mode), (path, mode), FREES)
ON_FD(ssize_t, read, (int fd, void *to, size_t n), (fd, to, n), READS)
ON_FD(ssize_t, pread, (int fd, void *to, size_t n, off_t at), (fd, to, n, at), READS)
ON_FD(ssize_t, pread64, (int fd, void *to, size_t n, off64_t at), (fd, to, n, at), READS)
ON_FD(int, fstat, (int fd, struct stat *st), (fd, st), READS)
ON_FD(int, fstat64, (int fd, struct stat64 *st), (fd, st), READS)
ON_FD(int, flock, (int fd, int how), (fd, how), READS)
ON_FD(ssize_t, write, (int fd, const void *from, size_t n), (fd, from, n), ALLOCATES)
ON_FD(ssize_t, pwrite, (int fd, const void *from, size_t n, off_t at), (fd, from, n, at), ALLOCATES)
ON_FD(ssize_t, pwrite64, (int fd, const void *from, size_t n, off64_t at), (fd, from, n, at), ALLOCATES)
ON_FD(int, fsync, (int fd), (fd), ALLOCATES)
ON_FD(int, fdatasync, (int fd), (fd), ALLOCATES)
ON_FD(int, ftruncate, (int fd, off_t size), (fd, size), size ? ALLOCATES : FREES)
ON_FD(int, ftruncate64, (int fd, off64_t size), (fd, size), size ? ALLOCATES : FREES)
WRAP(DIR *, opendir, (const char *path), (path), path_fails, READS, path, NULL)
WRAP(struct dirent *, readdir, (DIR *folder), (folder), fd_fails, READS, dirfd(folder), NULL)
WRAP(void *, mmap64, (void *at, size_t n, int prot, int flags, int fd, off64_t from), (at, n, prot, flags, fd, from), fd_fails, READS, fd, MAP_FAILED)
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses, readability-inconsistent-declaration-parameter-name) */
