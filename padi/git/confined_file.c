#include "padi/git/confined_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "padi/git/safe_view.h"
#include "proto/lib/fd.h"

enum { OPEN_TRIES = 8 };

static bool has_component(const char *path, const char *name)
{
	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		if (len == strlen(name) && !strncasecmp(path, name, len))
			return true;
	}
	return false;
}

static int refuse_outside(const char *path, struct error *err)
{
	return FAIL(
	        err, ERR_OUTSIDE_REPOSITORY,
	        "%.600s leads out of the checkout or into .git; give a path from the top of the "
	        "checkout, without .., whose links are relative and stay inside",
	        path);
}

char *confined_file_path(const char *top, const char *given, struct error *err)
{
	const char *rest = *given == '/' ? path_below(given, top) : given;
	struct buf normal = { 0 };

	if (!rest || has_component(rest, "..") || has_component(rest, ".git")) {
		refuse_outside(given, err);
		return NULL;
	}
	for (size_t len; *rest; rest += len + (rest[len] == '/')) {
		len = strcspn(rest, "/");
		if (len > 1 || (len && *rest != '.'))
			buf_printf(&normal, "%s%.*s", normal.len ? "/" : "", (int)len, rest);
	}
	if (!normal.len)
		buf_byte(&normal, '.');
	return buf_str(&normal);
}

static char *proc_path(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

/* The file's path without symbolic links. It is empty if that is unknown. */
static void find_real_path(int fd, char real[static PATH_MAX])
{
	AUTO(freep) char *link = proc_path(fd);
	ssize_t len = readlink(link, real, PATH_MAX - 1);

	real[MAX(len, 0)] = 0;
}

/* A link can lead into .git, whose config may hold credentials, without leaving the checkout. */
static bool is_in_dot_git(int fd, const char *top)
{
	char real[PATH_MAX];

	find_real_path(fd, real);
	return !path_below(real, top) || has_component(path_below(real, top), ".git");
}

int confined_file_open(const char *top, const char *path, bool follow, struct stat *st,
                       struct error *err)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
		                .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
	AUTO(closep) int root = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO(closep) int fd = -1;

	if (root < 0)
		return FAIL_SYSTEM(err, "cannot open %s", top);
	/* openat2 fails with EAGAIN if a rename anywhere may have raced with the lookup. */
	for (int tries = 0; fd < 0 && tries < OPEN_TRIES && (!tries || errno == EAGAIN); tries++)
		fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR))
		return FAIL(err, ERR_NO_SUCH_FILE, "there is no %.400s in %.400s", path, top);
	if (fd < 0 ? errno == EXDEV : is_in_dot_git(fd, top))
		return refuse_outside(path, err);
	if (fd < 0 || fstat(fd, st) < 0)
		return FAIL_SYSTEM(err, "cannot open %s", path);
	return fd_take(&fd);
}

/* git is asked in the file's own folder, which may be in a submodule. */
int confined_file_refuse_ignored(int fd, const char *path, struct error *err)
{
	char folder[PATH_MAX];
	AUTO(safe_view_free) struct safe_view view = { .directory = folder };

	find_real_path(fd, folder);
	char *slash = strrchr(folder, '/');
	if (!slash)
		return refuse_outside(path, err);
	AUTO(freep) char *name = xasprintf(".%s", slash);
	slash[slash == folder] = 0;
	int status = safe_view_read(&view, NULL, WORDS("check-ignore", "--quiet", "--", name), NULL,
	                            err);
	if (status == 0)
		return FAIL(
		        err, ERR_IGNORED_FILE,
		        "git ignores %.600s, and such files often hold secrets, so only a server "
		        "started as `kolu mcp --read-ignored` reads it",
		        path);
	return status == 1 ? 0 : -1;
}

int confined_file_reopen(int fd, const char *path, struct error *err)
{
	AUTO(freep) char *link = proc_path(fd);
	struct stat st;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return FAIL(err, ERR_NOT_A_FILE, "%.600s is not a regular file", path);
	int file = open(link, O_RDONLY | O_CLOEXEC);
	return file < 0 ? FAIL_SYSTEM(err, "cannot read %s", path) : file;
}
