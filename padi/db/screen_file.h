/* screen_file.h: a terminal's screen and history, as a file. Every call blocks. */
#pragma once
#include "proto/lib/error.h"
#include "proto/store/reader.h"

struct screen_file {
	struct store_copy screen;
	struct buf output; /* the last of it, ending at screen.offset */
};

void screen_file_free(struct screen_file *a);
/* Returns 0 or a negative errno, as store_read does. */
int screen_file_from_store(const struct store *store, bool with_history, struct screen_file *out);

/* The caller frees. */
char *screen_file_path(const char *machine_folder, const char *id);

struct screen_file_write {
	char *path;
	struct screen_file archive;
	int rc; /* the outcome: 0 once it is on the disk, or a negative errno */
};
/* Several at once, so that they share the wait for the disk. A failure leaves the older file. */
void screen_file_write_all(const char *machine_folder, struct screen_file_write *writes,
                           size_t count);

/* Error kinds: no-screen, damaged, unreadable, and system for a failure that is not the file's. */
int screen_file_read(const char *path, struct screen_file *out, struct error *err);

/* Follows the id in the name of a file that was kept aside. */
#define SCREEN_FILE_ASIDE ".unreadable"
/* For a wake, after which the file is overwritten. Returns 1 if it was read, 0 if there is none
 * now, or -1 if it is still in the way. *notice, which the caller frees, tells of one that is
 * aside. */
int screen_file_read_or_keep_aside(const char *path, struct screen_file *out, char **notice,
                                   struct error *err);
/* With any that was kept aside. Returns 0 or a negative errno. */
int screen_file_remove(const char *machine_folder, const char *id);
