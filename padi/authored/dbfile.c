#include "padi/authored/dbfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/base/fd.h"

/* Leaves *st zeroed if there is no such file. */
static int stat_if_there(const char *path, const char *suffix, struct stat *st)
{
	AUTO(freep) char *name = xasprintf("%s%s", path, suffix);

	*st = (struct stat){ 0 };
	return stat(name, st) < 0 && errno != ENOENT ? -errno : 0;
}

int dbfile_stamp(const char *path, struct dbfile_stamp *out)
{
	struct stat file, log;
	int rc = stat_if_there(path, "", &file);

	if (rc < 0 || (rc = stat_if_there(path, "-wal", &log)) < 0)
		return rc;
	*out = (struct dbfile_stamp){ file.st_ino, log.st_ino, file.st_size, log.st_size,
		                      file.st_mtim.tv_sec * INT64_C(1000000000) +
		                              file.st_mtim.tv_nsec };
	return 0;
}

void dbfile_restamp(const char *path, struct dbfile_stamp *stamp)
{
	struct dbfile_stamp now = { 0 };

	if (dbfile_stamp(path, &now) == 0 && now.size && now.inode == stamp->inode &&
	    (!stamp->log_inode || now.log_inode == stamp->log_inode))
		*stamp = now;
}

int dbfile_has_changed(const char *path, const struct dbfile_stamp *stamp)
{
	struct dbfile_stamp now = { 0 };
	int rc = dbfile_stamp(path, &now);

	if (rc < 0)
		return rc;
	return now.inode != stamp->inode || now.size != stamp->size ||
	       now.modified_ns != stamp->modified_ns || now.log_inode != stamp->log_inode ||
	       now.log_size < stamp->log_size;
}

bool dbfile_is_in_use(const char *path)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct flock any = { .l_type = F_WRLCK, .l_whence = SEEK_SET };

	return fd >= 0 && fcntl(fd, F_GETLK, &any) == 0 && any.l_type != F_UNLCK;
}

int dbfile_aside_path(const char *path, char **out)
{
	for (int n = 1;; n++) {
		AUTO(freep)
		char *aside = n == 1 ? xasprintf("%s.damaged", path)
		                     : xasprintf("%s.damaged-%d", path, n);
		struct dbfile_stamp taken = { 0 };
		int rc = dbfile_stamp(aside, &taken);

		if (rc < 0)
			return rc;
		if (!taken.inode && !taken.log_inode) {
			*out = xstrdup(aside);
			return 0;
		}
	}
}

/* The main file goes first: without its log it would pass for sound, and be out of date. */
int dbfile_move_aside(const char *path)
{
	static const char *const SUFFIXES[] = { "", "-wal", "-journal", "-shm" };
	AUTO(freep) char *aside = NULL;
	int rc = dbfile_aside_path(path, &aside);

	for (size_t i = 0; rc == 0 && i < COUNT(SUFFIXES); i++) {
		AUTO(freep) char *from = xasprintf("%s%s", path, SUFFIXES[i]);
		AUTO(freep) char *to = xasprintf("%s%s", aside, SUFFIXES[i]);
		struct stat st;

		rc = stat_if_there(from, "", &st);
		bool has_data = st.st_size && !streq(SUFFIXES[i], "-shm");
		if (st.st_ino && (has_data ? rename(from, to) : unlink(from)) < 0)
			rc = -errno;
	}
	return rc;
}
