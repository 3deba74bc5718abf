#include "padi/db/db_files.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"
#include "proto/lib/file.h"

enum { HEADER_SIZE = 100, VERSION_AT = 60, SEARCHED_MAX = 1024 * MIB };

/* The main file first, then SQLite's side files. */
static const char *const SUFFIXES[] = { "", "-wal", "-journal", "-shm" };

/* Leaves *st zeroed if there is no such file. */
static int stat_if_there(const char *path, const char *suffix, struct stat *st)
{
	AUTO(freep) char *name = xasprintf("%s%s", path, suffix);

	*st = (struct stat){ 0 };
	return stat(name, st) < 0 && errno != ENOENT ? -errno : 0;
}

static int64_t modified_ns(const struct stat *st)
{
	return st->st_mtim.tv_sec * INT64_C(1000000000) + st->st_mtim.tv_nsec;
}

int db_files_stamp(const char *path, struct db_files_stamp *out)
{
	struct stat file, log;
	int rc = stat_if_there(path, "", &file);

	if (rc < 0 || (rc = stat_if_there(path, "-wal", &log)) < 0)
		return rc;
	*out = (struct db_files_stamp){ file.st_ino, log.st_ino,         file.st_size,
		                        log.st_size, modified_ns(&file), modified_ns(&log) };
	return 0;
}

void db_files_restamp(const char *path, struct db_files_stamp *stamp)
{
	struct db_files_stamp now = { 0 };

	if (db_files_stamp(path, &now) == 0 && now.size && now.inode == stamp->inode &&
	    (!stamp->log_inode || now.log_inode == stamp->log_inode))
		*stamp = now;
}

int db_files_has_changed(const char *path, const struct db_files_stamp *stamp)
{
	struct db_files_stamp now = { 0 };
	int rc = db_files_stamp(path, &now);

	if (rc < 0)
		return rc;
	return now.inode != stamp->inode || now.size != stamp->size ||
	       now.modified_ns != stamp->modified_ns || now.log_inode != stamp->log_inode ||
	       now.log_size < stamp->log_size;
}

bool db_files_is_in_use(const char *path)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct flock any = { .l_type = F_WRLCK, .l_whence = SEEK_SET };

	return fd >= 0 && fcntl(fd, F_GETLK, &any) == 0 && any.l_type != F_UNLCK;
}

int db_files_aside_path(const char *path, char **out)
{
	for (int n = 1;; n++) {
		AUTO(freep)
		char *aside = n == 1 ? xasprintf("%s.damaged", path)
		                     : xasprintf("%s.damaged-%d", path, n);
		struct db_files_stamp taken = { 0 };
		int rc = db_files_stamp(aside, &taken);

		if (rc < 0)
			return rc;
		if (!taken.inode && !taken.log_inode) {
			*out = xstrdup(aside);
			return 0;
		}
	}
}

/* The main file moves first. Left behind without its log, it would look valid but be stale. */
int db_files_move_aside(const char *path)
{
	AUTO(freep) char *aside = NULL;
	int rc = db_files_aside_path(path, &aside);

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

size_t db_files_main_length(const char *name)
{
	const char *dash = strrchr(name, '-');

	for (size_t i = 1; dash && i < COUNT(SUFFIXES); i++)
		if (streq(dash, SUFFIXES[i]))
			return (size_t)(dash - name);
	return strlen(name);
}

int db_files_version(const char *path)
{
	AUTO(closep) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	uint32_t version = 0;

	if (fd < 0 || pread(fd, &version, sizeof version, VERSION_AT) < 0)
		return -errno;
	return (int)(be32toh(version) & INT32_MAX);
}

int db_files_contains(const char *path, const struct strv *texts)
{
	for (size_t i = 0; i < COUNT(SUFFIXES); i++) {
		AUTO(freep) char *name = xasprintf("%s%s", path, SUFFIXES[i]);
		AUTO(buf_free) struct buf file = { 0 };
		int rc = file_read(name, SEARCHED_MAX, &file);

		if (rc < 0 && rc != -ENOENT && rc != -EISDIR)
			return rc;
		for (size_t k = 0; file.len && k < texts->count; k++)
			if (memmem(file.ptr, file.len, texts->items[k], strlen(texts->items[k])))
				return 1;
	}
	return 0;
}

bool db_files_equals(const char *path, struct bytes image)
{
	AUTO(buf_free) struct buf file = { 0 };
	struct db_files_stamp stamp = { 0 };

	return db_files_stamp(path, &stamp) == 0 && !stamp.log_inode &&
	       file_read(path, image.len, &file) == 0 && file.len == image.len &&
	       bytes_equal(bytes_skip(buf_bytes(&file), HEADER_SIZE),
	                   bytes_skip(image, HEADER_SIZE));
}

static int remove_side_files(const char *path)
{
	for (size_t i = 1; i < COUNT(SUFFIXES); i++) {
		AUTO(freep) char *name = xasprintf("%s%s", path, SUFFIXES[i]);

		if (unlink(name) < 0 && errno != ENOENT)
			return -errno;
	}
	return 0;
}

/* The old log is removed first, or SQLite would replay it into the new file. */
int db_files_replace(const char *path, struct bytes image)
{
	AUTO(freep)
	char *folder = xstrndup(path, (size_t)(basename(path) - path)),
	     *draft = xasprintf("%s" DB_FILES_DRAFT, folder);
	int rc;

	if (db_files_equals(path, image))
		return 0;
	if ((rc = file_make_directory(folder)) == 0 && (rc = file_replace(draft, image)) == 0 &&
	    (rc = remove_side_files(path)) == 0)
		rc = rename(draft, path) < 0 ? -errno : file_sync(folder);
	unlink(draft);
	return rc;
}

int db_files_remove(const char *path)
{
	AUTO(freep) char *folder = xstrndup(path, (size_t)(basename(path) - path));
	int rc = remove_side_files(path);

	if (rc == 0 && unlink(path) < 0 && errno != ENOENT)
		rc = -errno;
	return rc < 0 ? rc : file_sync(folder);
}
