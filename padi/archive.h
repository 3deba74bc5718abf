/* archive.h: a terminal's screen and history, as a file. Every call blocks. */
#pragma once
#include "proto/base/error.h"
#include "proto/store/reader.h"

struct archive {
	struct store_copy screen;
	struct buf output; /* the last of it, ending at screen.offset */
};

void archive_free(struct archive *a);
/* Returns 0 or a negative errno, as store_read does. */
int archive_from_store(const struct store *store, bool with_history, struct archive *out);

/* The caller frees. */
char *archive_path(const char *machine_folder, const char *id);

struct archive_write {
	char *path;
	struct archive archive;
	int rc; /* the outcome: 0 once it is on the disk, or a negative errno */
};
/* Several at once, so that they share the wait for the disk. A failure leaves the older file. */
void archive_write_all(const char *machine_folder, struct archive_write *writes, size_t count);

/* Error kinds: no-screen, damaged, unreadable, and system for a failure that is not the file's. */
int archive_read(const char *path, struct archive *out, struct error *err);

/* Follows the id in the name of a file that was kept aside. */
#define ARCHIVE_ASIDE ".unreadable"
/* For a wake, after which the file is overwritten. Returns 1 if it was read, 0 if there is none
 * now, or -1 if it is still in the way. *notice, which the caller frees, tells of one that is
 * aside. */
int archive_read_or_keep_aside(const char *path, struct archive *out, char **notice,
                               struct error *err);
/* With any that was kept aside. Returns 0 or a negative errno. */
int archive_remove(const char *machine_folder, const char *id);
