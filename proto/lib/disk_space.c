#include "proto/lib/disk_space.h"

#include <ftw.h>
#include <sys/statvfs.h>

enum { OPEN_FOLDERS = 8 };

int64_t disk_space_above_reserve(const char *path)
{
	struct statvfs fs;

	if (statvfs(path, &fs) < 0 || !fs.f_blocks)
		return INT64_MAX;
	uint64_t reserve = (fs.f_blocks * DISK_RESERVE_PERCENT + 99) / 100;

	return ((int64_t)fs.f_bavail - (int64_t)reserve) * (int64_t)fs.f_frsize;
}

static _Thread_local uint64_t counted; /* nftw passes no context */

static int count_entry(const char *path UNUSED, const struct stat *st, int type,
                       struct FTW *where UNUSED)
{
	if (type != FTW_NS)
		counted += (uint64_t)st->st_blocks * S_BLKSIZE;
	return 0;
}

uint64_t disk_space_used(const char *folder)
{
	counted = 0;
	nftw(folder, count_entry, OPEN_FOLDERS, FTW_PHYS);
	return counted;
}

char *disk_space_format(uint64_t bytes)
{
	static const char *const UNITS[] = { "KiB", "MiB", "GiB", "TiB" };
	double size = (double)bytes / KIB;
	size_t unit = 0;

	for (; size >= KIB && unit + 1 < COUNT(UNITS); unit++)
		size /= KIB;
	return xasprintf("%.*g %s", size < 999 ? 3 : 9, size < 999 ? size : (double)(uint64_t)size,
	                 UNITS[unit]);
}
