/* base/mount.h: which mount a path is on, found without touching the path, which may hang. */
#pragma once

/* The longest mount point that the path lies below, as it is written: no link is followed. "/" if
 * that is unknown. The caller frees. */
char *mount_point_of(const char *path);
