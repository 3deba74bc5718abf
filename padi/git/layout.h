/* layout.h: where a directory's repository keeps things. It is read from the files, so
 * it holds for the formats that libgit2 does not open. Every call may block. */
#pragma once

#include "proto/lib/base.h"

/* Real paths. Zero-initialised is no repository. */
struct layout {
	char *top;        /* the checkout; NULL in a bare repository */
	char *git_dir;    /* its HEAD and index */
	char *common_dir; /* refs, objects and configuration */
	char *main_root;  /* the main checkout, or the bare repository */
};

void layout_free(struct layout *l);
struct layout layout_copy(const struct layout *l);
bool layout_equal(const struct layout *a, const struct layout *b);

static inline bool layout_is_linked(const struct layout *l)
{
	return !streq(l->git_dir, l->common_dir);
}

static inline const char *layout_root(const struct layout *l)
{
	return l->top ? l->top : l->main_root;
}

/* Where to run git. */
static inline const char *layout_directory(const struct layout *l)
{
	return l->top ? l->top : l->git_dir;
}

/* Told of each directory just before it is searched for a repository. */
typedef void layout_visitor(void *context, const char *directory);

/* Search upwards, as git does. visit may be NULL. Returns 0 or a negative errno: -ENOENT if there
 * is no repository, or no such directory. */
int layout_find(const char *directory, layout_visitor *visit, void *context, struct layout *out);

/* Whether it is on a file system that other machines may change, and that may hang. */
bool layout_is_networked(const struct layout *l);
/* A small regular file without its last line end, or NULL. The caller frees. */
char *layout_read_line(const char *directory, const char *name);
bool layout_has(const char *directory, const char *name);
