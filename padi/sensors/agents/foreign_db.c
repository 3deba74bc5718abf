/* SQLite reads through a VFS whose locks do nothing, and whose shared memory is a private copy of
 * the owner's -shm file (the index of the write-ahead log). Commits only append to the log, which
 * harms no reader. Two operations that a lock would have prevented do: a checkpoint copies newer
 * pages into the database, and a restart reuses the log from its beginning. Before it writes, each
 * changes a field that struct wal_position records. https://sqlite.org/walformat.html has the
 * layouts. */
#include "padi/sensors/agents/foreign_db.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lib/fd.h"

#define VFS_NAME "kolu-foreign"

enum {
	SALT_SIZE = 8,
	LOG_SALT_AT = 16,
	INDEX_SALT_AT = 32,
	INDEX_CHECKPOINT_AT = 128, /* nBackfillAttempted */
	INDEX_HEADER_SIZE = 136,
	INDEX_REGIONS_MAX = 1024,
	REGION_FRAMES = 4096, /* a region has a page number for each, and then its hash table */
};

/* The fields of a missing file are zero. */
struct wal_position {
	uint8_t salt[SALT_SIZE]; /* of the log: it changes at each restart */
	uint32_t checkpoint;     /* the last frame that a checkpoint has set out to copy */
	struct stat database;    /* an owner may have written and exited, leaving no log */
};

struct foreign_db {
	char *path;
	struct wal_position opened;
	struct sql sql;
};

struct vfs_file {
	sqlite3_file base;
	const char *path; /* SQLite keeps it until the file is closed */
	int fd;           /* negative for a log that does not exist, which reads as empty */
	uint8_t *regions[INDEX_REGIONS_MAX];
};

static int open_read_only(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
}

/* Bytes that cannot be read are set to zero. Returns whether all were read. */
static bool read_padded(int fd, void *into, size_t len, off_t offset)
{
	ssize_t got = fd < 0 ? 0 : pread(fd, into, len, offset);
	size_t filled = got > 0 ? (size_t)got : 0;

	memset((uint8_t *)into + filled, 0, len - filled);
	return filled == len;
}

static void read_side_file(const char *path, const char *suffix, void *into, size_t len,
                           off_t offset)
{
	AUTO(freep) char *name = xasprintf("%s%s", path, suffix);
	AUTO(closep) int fd = open_read_only(name);

	read_padded(fd, into, len, offset);
}

static struct wal_position read_position(const char *path)
{
	struct wal_position p = { 0 };

	read_side_file(path, "-wal", p.salt, sizeof p.salt, LOG_SALT_AT);
	read_side_file(path, "-shm", &p.checkpoint, sizeof p.checkpoint, INDEX_CHECKPOINT_AT);
	stat(path, &p.database);
	return p;
}

static int file_unmap(sqlite3_file *base, int delete UNUSED)
{
	struct vfs_file *f = (struct vfs_file *)base;

	for (size_t i = 0; i < INDEX_REGIONS_MAX; i++) {
		free(f->regions[i]);
		f->regions[i] = NULL;
	}
	return SQLITE_OK;
}

static int file_close(sqlite3_file *base)
{
	closep(&((struct vfs_file *)base)->fd);
	return file_unmap(base, false);
}

static int file_read_at(sqlite3_file *base, void *into, int len, sqlite3_int64 offset)
{
	return read_padded(((struct vfs_file *)base)->fd, into, (size_t)len, offset)
	               ? SQLITE_OK
	               : SQLITE_IOERR_SHORT_READ;
}

static int file_size(sqlite3_file *base, sqlite3_int64 *size)
{
	const struct vfs_file *f = (struct vfs_file *)base;
	struct stat st;

	*size = f->fd >= 0 && fstat(f->fd, &st) == 0 ? st.st_size : 0;
	return SQLITE_OK;
}

/* SQLite uses the hash table's entries as subscripts, and older versions do not check them. */
static bool has_valid_slots(const uint8_t *region, size_t size)
{
	uint16_t slot;

	for (size_t at = REGION_FRAMES * sizeof(uint32_t); at < size; at += sizeof slot) {
		memcpy(&slot, region + at, sizeof slot);
		if (slot > REGION_FRAMES)
			return false;
	}
	return true;
}

/* An index that is missing, or is of another log, is blanked. SQLite then builds its own. */
static int file_map(sqlite3_file *base, int region, int size, int extend UNUSED,
                    volatile void **out)
{
	struct vfs_file *f = (struct vfs_file *)base;
	uint8_t salt[SALT_SIZE];

	if (region >= INDEX_REGIONS_MAX)
		return SQLITE_IOERR_SHMMAP;
	if (!f->regions[region]) {
		uint8_t *copy = xcalloc(1, (size_t)size);

		read_side_file(f->path, "-shm", copy, (size_t)size, (off_t)region * size);
		if (!has_valid_slots(copy, (size_t)size)) {
			free(copy);
			return SQLITE_IOERR_SHMMAP;
		}
		f->regions[region] = copy;
		read_side_file(f->path, "-wal", salt, sizeof salt, LOG_SALT_AT);
		if (!region && memcmp(copy + INDEX_SALT_AT, salt, sizeof salt) != 0)
			memset(copy, 0, INDEX_HEADER_SIZE);
	}
	*out = f->regions[region];
	return SQLITE_OK;
}

/* With an exclusive lock, SQLite would try a checkpoint as it closes. */
static int file_lock(sqlite3_file *base UNUSED, int level)
{
	return level > SQLITE_LOCK_SHARED ? SQLITE_BUSY : SQLITE_OK;
}

static int file_lock_index(sqlite3_file *base UNUSED, int first UNUSED, int count UNUSED,
                           int flags UNUSED)
{
	return SQLITE_OK;
}

/* Claim that a writer is active, so that SQLite never replays a rollback journal. */
static int file_is_reserved(sqlite3_file *base UNUSED, int *out)
{
	*out = true;
	return SQLITE_OK;
}

static int file_write_at(sqlite3_file *base UNUSED, const void *data UNUSED, int len UNUSED,
                         sqlite3_int64 offset UNUSED)
{
	return SQLITE_READONLY;
}

static int file_truncate(sqlite3_file *base UNUSED, sqlite3_int64 size UNUSED)
{
	return SQLITE_READONLY;
}

static int file_control(sqlite3_file *base UNUSED, int operation UNUSED, void *argument UNUSED)
{
	return SQLITE_NOTFOUND;
}

static int file_no_properties(sqlite3_file *base UNUSED)
{
	return 0;
}

static void file_barrier(sqlite3_file *base UNUSED)
{
}

static const sqlite3_io_methods METHODS = {
	.iVersion = 2,
	.xClose = file_close,
	.xRead = file_read_at,
	.xWrite = file_write_at,
	.xTruncate = file_truncate,
	.xSync = file_lock,
	.xFileSize = file_size,
	.xLock = file_lock,
	.xUnlock = file_lock,
	.xCheckReservedLock = file_is_reserved,
	.xFileControl = file_control,
	.xSectorSize = file_no_properties,
	.xDeviceCharacteristics = file_no_properties,
	.xShmMap = file_map,
	.xShmLock = file_lock_index,
	.xShmBarrier = file_barrier,
	.xShmUnmap = file_unmap,
};

static int vfs_open(sqlite3_vfs *vfs UNUSED, const char *path, sqlite3_file *base, int flags,
                    int *granted)
{
	struct vfs_file *f = (struct vfs_file *)base;

	*f = (struct vfs_file){ .path = path, .fd = path ? open_read_only(path) : -1 };
	if (f->fd < 0 && !(flags & SQLITE_OPEN_WAL))
		return SQLITE_CANTOPEN;
	f->base.pMethods = &METHODS;
	if (granted)
		*granted = SQLITE_OPEN_READONLY;
	return SQLITE_OK;
}

static int vfs_delete(sqlite3_vfs *vfs UNUSED, const char *path UNUSED, int sync UNUSED)
{
	return SQLITE_OK;
}

/* SQLite's own function would follow the link /proc/PID/root out of a sandbox's mounts. */
static int vfs_full_path(sqlite3_vfs *vfs UNUSED, const char *path, int size, char *out)
{
	sqlite3_snprintf(size, out, "%s", path);
	return strlen(path) < (size_t)size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static void register_vfs(void)
{
	static sqlite3_vfs vfs;

	vfs = *sqlite3_vfs_find(NULL);
	vfs.zName = VFS_NAME;
	vfs.szOsFile = sizeof(struct vfs_file);
	vfs.xOpen = vfs_open;
	vfs.xFullPathname = vfs_full_path;
	vfs.xDelete = vfs_delete;
	sqlite3_vfs_register(&vfs, false);
}

static void return_null(sqlite3_context *call, int count UNUSED, sqlite3_value **values UNUSED)
{
	sqlite3_result_null(call);
}

/* SQLite 3.40 does not count its JSON functions as harmless, so it refuses the whole of an
 * untrusted schema in which an index uses one. A reader never computes an index's entries, so a
 * function that does nothing can take the place of each. */
static void replace_json_functions(sqlite3 *connection)
{
	static const char *const NAMES[] = { "json_extract", "json_type", "json_valid", "->",
		                             "->>" };

	for (size_t i = 0; i < COUNT(NAMES); i++)
		sqlite3_create_function(connection, NAMES[i], -1,
		                        SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, NULL,
		                        return_null, NULL, NULL);
}

/* A page may be torn, and a sandboxed owner may have written anything. */
static bool begin_untrusted(sqlite3 *connection)
{
	replace_json_functions(connection);
	return sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL) == SQLITE_OK &&
	       sqlite3_exec(connection,
	                    "PRAGMA cell_size_check = ON; PRAGMA trusted_schema = OFF;"
	                    "PRAGMA temp_store = MEMORY; BEGIN",
	                    NULL, NULL, NULL) == SQLITE_OK;
}

struct foreign_db *foreign_db_open(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct foreign_db *db = xcalloc(1, sizeof *db);

	pthread_once(&once, register_vfs);
	db->path = starts_with(path, "/proc/") ? xstrdup(path) : realpath(path, NULL);
	if (db->path)
		db->opened = read_position(db->path);
	if (!db->path ||
	    sqlite3_open_v2(db->path, &db->sql.handle, SQLITE_OPEN_READONLY, VFS_NAME) ||
	    !begin_untrusted(db->sql.handle))
		foreign_db_closep(&db);
	return db;
}

void foreign_db_closep(struct foreign_db **db)
{
	if (!*db)
		return;
	sql_close(&(*db)->sql);
	free((*db)->path);
	free(*db);
	*db = NULL;
}

const struct sql *foreign_db_connection(const struct foreign_db *db)
{
	return &db->sql;
}

bool foreign_db_is_consistent(const struct foreign_db *db)
{
	const struct wal_position *then = &db->opened, now = read_position(db->path);

	return memcmp(now.salt, then->salt, SALT_SIZE) == 0 && now.checkpoint == then->checkpoint &&
	       now.database.st_ino == then->database.st_ino &&
	       now.database.st_mtim.tv_sec == then->database.st_mtim.tv_sec &&
	       now.database.st_mtim.tv_nsec == then->database.st_mtim.tv_nsec;
}
