/* disk_space.h: how much of a disk is taken, and how much is left. Calls block. */
#pragma once
#include "proto/lib/base.h"

/* The last part of a file system, which the terminals' logs leave to others. */
enum { DISK_RESERVE_PERCENT = 5 };

/* The bytes that a user can still write to the file system of that path before only its reserve is
 * left. Negative within the reserve, and INT64_MAX if the file system does not say. */
int64_t disk_space_above_reserve(const char *path);
/* What a folder and all in it take, as `du` counts; 0 if it is missing. */
uint64_t disk_space_used(const char *folder);

/* Such as "12.5 MiB". The caller frees. */
char *disk_space_format(uint64_t bytes);
