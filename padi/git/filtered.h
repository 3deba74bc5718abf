/* filtered.h: files whose filter a view has dropped, as with git-crypt. git compares
 * their content unfiltered, and so may call one modified that is not. Every call blocks, and fails
 * as git_run does. */
#pragma once
#include "padi/git/view.h"

/* Add to *out those of paths that have such a filter. */
int filtered_select(struct git_view *view, const struct strv *paths, struct strv *out,
                    struct error *err);
/* Of the files that `git status --porcelain -z` has called modified, add to *unmodified those that
 * are not, and to *unknown those of which only the filter could tell. */
int filtered_check(struct git_view *view, struct bytes status, struct strv *unmodified,
                   struct strv *unknown, struct error *err);
