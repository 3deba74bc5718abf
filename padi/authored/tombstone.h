/* authored/tombstone.h: which terminals were removed although a backup may still hold them, so that
 * a recovery does not bring them back. Each is an empty file, removed/ID. Every call blocks, and
 * failures are negative errnos. */
#pragma once
#include "proto/base/strv.h"

int tombstone_add(const char *machine_folder, const char *id);
int tombstone_remove(const char *machine_folder, const char *id);
/* Append the ids. */
int tombstone_list(const char *machine_folder, struct strv *out);
/* Remove those that no backup holds. */
void tombstone_prune(const char *machine_folder);
