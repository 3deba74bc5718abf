#include "proto/lib/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"

enum { DRAFTS_MAX = 1000, OPEN_FOLDERS = 8 };

int file_read(const char *path, size_t max, struct buf *out)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	return fd < 0 ? -errno : fd_read_all(fd, max, out);
}

/* Lock a draft. The lock ends with its process, so a draft that a killed writer left is reused. */
static bool claim_draft(int fd, const char *name)
{
	struct stat opened, named;

	if (flock(fd, LOCK_EX | LOCK_NB) < 0)
		return errno != EWOULDBLOCK; /* a file system may have no locks */
	/* Its last holder may have renamed it since we opened it. */
	return fstat(fd, &opened) == 0 && stat(name, &named) == 0 && opened.st_ino == named.st_ino;
}

/* Returns an empty file beside path that nobody else is writing. The caller frees *name. */
static int open_draft(const char *path, char **name)
{
	for (int i = 0; i < DRAFTS_MAX; i++) {
		free(*name);
		*name = i ? xasprintf("%s.new%d", path, i) : xasprintf("%s.new", path);
		AUTO(closep) int fd = open(*name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		if (fd < 0)
			return -errno;
		if (claim_draft(fd, *name))
			return ftruncate(fd, 0) < 0 ? -errno : fd_take(&fd);
	}
	return -EBUSY;
}

int file_draft_write(const char *path, struct bytes content, struct file_draft *out)
{
	AUTO(buf_free) struct buf old = { 0 };
	AUTO(freep) char *name = NULL;

	*out = (struct file_draft){ .fd = -1 };
	if (file_read(path, content.len, &old) == 0 && bytes_equal(buf_bytes(&old), content))
		return 0;
	AUTO(closep) int fd = open_draft(path, &name);
	if (fd < 0)
		return fd;
	int rc = fd_write_all(fd, content);
	if (rc < 0) {
		unlink(name);
		return rc;
	}
	*out = (struct file_draft){ xstrdup(name), fd_take(&fd) };
	return 0;
}

static void discard_draft(struct file_draft *draft)
{
	if (draft->name)
		unlink(draft->name);
	free(draft->name);
	draft->name = NULL;
	closep(&draft->fd);
}

int file_draft_sync(struct file_draft *draft)
{
	int rc = draft->name && fsync(draft->fd) < 0 ? -errno : 0;

	if (rc < 0)
		discard_draft(draft);
	return rc;
}

int file_draft_rename(struct file_draft *draft, const char *path)
{
	int rc = draft->name && rename(draft->name, path) < 0 ? -errno : 0;

	if (rc == 0) {
		free(draft->name);
		draft->name = NULL;
	}
	discard_draft(draft);
	return rc;
}

int file_replace(const char *path, struct bytes content)
{
	struct file_draft draft;
	int rc = file_draft_write(path, content, &draft);

	if (rc == 0)
		rc = file_draft_sync(&draft);
	return rc < 0 ? rc : file_draft_rename(&draft, path);
}

int file_replace_unsynced(const char *path, struct bytes content)
{
	struct file_draft draft;
	int rc = file_draft_write(path, content, &draft);

	return rc < 0 ? rc : file_draft_rename(&draft, path);
}

int file_sync(const char *path)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);

	/* Some file systems cannot flush a folder. */
	return fd < 0 || (fsync(fd) < 0 && errno != EINVAL) ? -errno : 0;
}

int file_rewrite(const char *path, struct bytes content)
{
	AUTO(freep) char *real = realpath(path, NULL);
	struct stat st = { .st_mode = 0600, .st_uid = geteuid(), .st_gid = getegid() };

	if (real ? stat(real, &st) < 0 : errno != ENOENT || lstat(path, &st) == 0)
		return -errno;
	path = real ? real : path;
	AUTO(freep) char *fresh = xasprintf("%s.XXXXXX", path);
	AUTO(closep) int fd = mkostemp(fresh, O_CLOEXEC);
	if (fd < 0)
		return -errno;
	int rc = fd_write_all(fd, content);
	int rc_chown UNUSED = fchown(fd, st.st_uid, st.st_gid); /* as far as we may */
	if (rc == 0 &&
	    (fchmod(fd, st.st_mode & 07777) < 0 || fsync(fd) < 0 || rename(fresh, path) < 0))
		rc = -errno;
	if (rc < 0)
		unlink(fresh);
	return rc;
}

int file_make_directory(const char *path)
{
	if (mkdir(path, 0700) == 0 || errno == EEXIST)
		return 0;
	const char *slash = strrchr(path, '/');
	if (errno != ENOENT || !slash || slash == path)
		return -errno;

	AUTO(freep) char *parent = xstrndup(path, (size_t)(slash - path));
	int rc = file_make_directory(parent);
	if (rc < 0)
		return rc;
	return mkdir(path, 0700) == 0 || errno == EEXIST ? 0 : -errno;
}

bool file_make_private_folder(const char *path)
{
	struct stat st;

	return (mkdir(path, 0700) == 0 || errno == EEXIST) && lstat(path, &st) == 0 &&
	       S_ISDIR(st.st_mode) && st.st_uid == geteuid() && !(st.st_mode & 077);
}

int file_create_empty(const char *folder, const char *name)
{
	AUTO(freep) char *path = xasprintf("%s/%s", folder, name);
	int rc = file_make_directory(folder);

	if (rc < 0)
		return rc;
	AUTO(closep) int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
	return fd < 0 ? -errno : 0;
}

int file_list(const char *folder, struct strv *names)
{
	DIR *all = opendir(folder);

	if (!all)
		return errno == ENOENT ? 0 : -errno;
	for (;;) {
		errno = 0;
		const struct dirent *entry = readdir(all);

		if (!entry)
			break;
		if (!streq(entry->d_name, ".") && !streq(entry->d_name, ".."))
			strv_add(names, entry->d_name);
	}
	int rc = -errno;
	closedir(all);
	return rc;
}

int file_remove_prefixed(const char *folder, const char *prefix)
{
	AUTO(strv_free) struct strv names = { 0 };
	int rc = file_list(folder, &names);

	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		if (!starts_with(names.items[i], prefix))
			continue;
		AUTO(freep) char *path = xasprintf("%s/%s", folder, names.items[i]);

		if (unlink(path) < 0 && errno != ENOENT && errno != EISDIR)
			rc = -errno;
	}
	return rc;
}

static int remove_entry(const char *path, const struct stat *st UNUSED, int type UNUSED,
                        struct FTW *where UNUSED)
{
	remove(path);
	return 0;
}

void file_remove_tree(const char *path)
{
	nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
