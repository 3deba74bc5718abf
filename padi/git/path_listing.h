/* path_listing.h: all the files of an index or a commit, for looking up by path. Reading one
 * blocks, and fails as in git_run.h. The view is of the top of a checkout. */
#pragma once
#include "padi/git/safe_view.h"

enum { PATH_LISTING_MAX = 256 * MIB };

/* Zero-initialised is empty. */
struct path_listing {
	struct buf text; /* git's output, which the entries point into */
	struct listed_path {
		const char *path, *id;
		uint32_t mode;
		int32_t size; /* -1 if it was not asked for, or the blob is missing or huge */
	} * entries;          /* sorted by path */
	size_t count;
};

void path_listing_free(struct path_listing *listing);
/* Both fill the empty *out. */
int path_listing_of_index(struct safe_view *view, struct path_listing *out, struct error *err);
int path_listing_of_commit(struct safe_view *view, const char *commit, bool with_sizes,
                           struct path_listing *out, struct error *err);

/* Returns NULL if there is no such file. */
const struct listed_path *path_listing_find(const struct path_listing *listing, const char *path);
/* Whether it has any file below that path. */
bool path_listing_has_folder(const struct path_listing *listing, const char *path);
/* Append the paths that only one has, or whose mode or id differs. */
void path_listing_compare(const struct path_listing *a, const struct path_listing *b,
                          struct strv *out);
