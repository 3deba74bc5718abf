#include "padi/git/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "padi/base/text.h"
#include "padi/git/porcelain.h"
#include "padi/git/tracked.h"
#include "proto/lib/fd.h"
#include "proto/lib/utf8.h"

enum { LISTING_MAX = 4 * MIB, OPEN_TRIES = 8 };

static bool has_part(const char *path, const char *part)
{
	for (size_t len; *path; path += len + (path[len] == '/')) {
		len = strcspn(path, "/");
		if (len == strlen(part) && !strncasecmp(path, part, len))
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

char *files_relative(const char *top, const char *given, struct error *err)
{
	const char *rest = *given == '/' ? path_below(given, top) : given;
	struct buf plain = { 0 };

	if (!rest || has_part(rest, "..") || has_part(rest, ".git")) {
		refuse_outside(given, err);
		return NULL;
	}
	for (size_t len; *rest; rest += len + (rest[len] == '/')) {
		len = strcspn(rest, "/");
		if (len > 1 || (len && *rest != '.'))
			buf_printf(&plain, "%s%.*s", plain.len ? "/" : "", (int)len, rest);
	}
	if (!plain.len)
		buf_byte(&plain, '.');
	return buf_str(&plain);
}

static char *name_in_proc(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

/* Where the links have led. Empty if that is unknown. */
static void find_real_path(int fd, char real[static PATH_MAX])
{
	AUTO(freep) char *link = name_in_proc(fd);
	ssize_t len = readlink(link, real, PATH_MAX - 1);

	real[MAX(len, 0)] = 0;
}

/* A link may lead there without leaving the checkout. Its config may hold credentials. */
static bool is_in_dot_git(int fd, const char *top)
{
	char real[PATH_MAX];

	find_real_path(fd, real);
	return !path_below(real, top) || has_part(path_below(real, top), ".git");
}

/* git is asked in the file's own folder, which may be a submodule's. */
int files_check_ignored(int fd, const char *path, value *args, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	char folder[PATH_MAX];

	if (!value_bool(args, "refuseIgnored"))
		return 0;
	find_real_path(fd, folder);
	char *slash = strrchr(folder, '/');
	if (!slash)
		return refuse_outside(path, err);
	AUTO(freep) char *name = xasprintf(".%s", slash);
	slash[slash == folder] = 0;
	int status = git_read(&(struct child_request){ .directory = folder },
	                      WORDS("check-ignore", "--quiet", "--", name), &result, err);
	if (status == 0)
		return FAIL(
		        err, ERR_IGNORED_FILE,
		        "git ignores %.600s, and such files often hold secrets, so only a server "
		        "started as `kolu mcp --read-ignored` reads it",
		        path);
	return status == 1 ? 0 : -1;
}

int files_open(const char *top, const char *path, bool follow, struct stat *st, struct error *err)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW),
		                .resolve = RESOLVE_BENEATH | RESOLVE_NO_MAGICLINKS };
	AUTO(closep) int root = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	AUTO(closep) int fd = -1;

	if (root < 0)
		return FAIL_SYSTEM(err, "cannot open %s", top);
	/* The kernel gives up if a rename anywhere might have misled it. */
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

int files_reopen(int fd, const char *path, struct error *err)
{
	AUTO(freep) char *again = name_in_proc(fd);
	struct stat st;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return FAIL(err, ERR_NOT_A_FILE, "%.600s is not a regular file", path);
	int file = open(again, O_RDONLY | O_CLOEXEC);
	return file < 0 ? FAIL_SYSTEM(err, "cannot read %s", path) : file;
}

int files_content(int fd, const char *path, struct buf *out, struct error *err)
{
	struct stat st;

	if (fstat(fd, &st) == 0 && S_ISLNK(st.st_mode)) {
		ssize_t len = readlinkat(fd, "", (char *)buf_reserve(out, PATH_MAX), PATH_MAX);

		out->len += (size_t)MAX(len, 0);
		return 0;
	}
	AUTO(closep) int file = files_reopen(fd, path, err);
	if (file < 0)
		return -1;
	int rc = fd_read_all(file, FILES_CONTENT_MAX, out);
	if (rc != -EFBIG) {
		errno = -rc;
		return rc < 0 ? FAIL_SYSTEM(err, "cannot read %s", path) : 0;
	}
	out->len = utf8_whole_length(buf_bytes(out), FILES_CONTENT_MAX);
	return 1;
}

int files_list(const struct layout *l, value *args UNUSED, struct pack *out, struct error *err)
{
	AUTO(child_result_free) struct child_result result = { 0 };
	AUTO(strv_free) struct strv paths = { 0 };
	struct child_request how = { .directory = l->top, .output_max = LISTING_MAX };
	int status = git_read(&how,
	                      WORDS("ls-files", "-z", "--cached", "--others", "--exclude-standard"),
	                      &result, err);

	if (status && err->kind != ERR_TOO_LARGE)
		return -1;
	struct bytes rest = buf_bytes(&result.out);
	for (const char *path; (path = porcelain_field(&rest));)
		strv_add(&paths, path);
	texts_sort(&paths);
	pack_list(out, "paths");
	/* A file with a conflict is listed once for each side. */
	for (size_t i = 0; i < paths.count; i++)
		if (!i || !streq(paths.items[i], paths.items[i - 1]))
			pack_str(out, NULL, paths.items[i]);
	pack_end(out);
	if (status)
		pack_bool(out, "truncated", true);
	return 0;
}
