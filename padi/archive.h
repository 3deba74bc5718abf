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
int archive_write(const char *path, const struct archive *a, struct error *err);
int archive_read(const char *path, struct archive *out, struct error *err);
