#include "padi/base/mount.h"

#include <limits.h>
#include <mntent.h>

#include "padi/base/text.h"

char *mount_point_of(const char *path)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	char *longest = xstrdup("/"), text[4 * PATH_MAX];
	struct mntent mount;

	while (mounts && getmntent_r(mounts, &mount, text, sizeof text))
		if (strlen(mount.mnt_dir) > strlen(longest) && path_below(path, mount.mnt_dir))
			text_set(&longest, mount.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return longest;
}
