/* screen_file.h: a terminal's saved screen, in the file screens/ID. With it goes the newest history
 * and output that the log (padi/log/log.h) does not have: as a rule, the few lines that a resize
 * could still take back onto the screen. Calls block. */
#pragma once
#include "proto/lib/error.h"
#include "proto/store/reader.h"

struct screen_file {
	struct store_copy screen;
	struct buf output; /* the latest raw output, ending at screen.offset */
};

void screen_file_free(struct screen_file *saved);
/* The screen, the history from a line on and the output from an offset on, each up to a bound.
 * Returns 0 or a negative errno, as store_read does. */
int screen_file_from_store(const struct store *store, uint64_t line, uint64_t offset,
                           struct screen_file *out);

/* The caller frees. An id of "" gives the folder. */
char *screen_file_path(const char *id);

struct screen_file_write {
	char *path;
	struct screen_file saved;
	int rc; /* the outcome: 0 once it is on the disk, or a negative errno */
};
/* Write a batch, which shares the wait for the disk. A failed write leaves the older file. */
void screen_file_write_all(struct screen_file_write *writes, size_t count);

/* Fails with ERR_NO_SCREEN, ERR_DAMAGED, ERR_UNREADABLE, or ERR_SYSTEM if resources ran out. */
int screen_file_read(const char *path, struct screen_file *out, struct error *err);

/* Follows the id in the name of a file that was kept aside. */
#define SCREEN_FILE_ASIDE ".unreadable"
/* Read the file for a wake, which will overwrite it, so rename it if it is unreadable. Returns 1 if
 * it was read, 0 if it is missing or was renamed, or -1 if it is still in place. If a renamed file
 * exists, *notice says so; the caller frees that. */
int screen_file_read_or_keep_aside(const char *path, struct screen_file *out, char **notice,
                                   struct error *err);
/* Also removes the files that were kept aside. Returns 0 or a negative errno. */
int screen_file_remove(const char *id);
