/* dropped_filters.h: files whose filter does not run in a safe view, as git-crypt's does not. git
 * compares their content unfiltered, and so may call an unchanged file modified. Every call blocks,
 * and fails as in git_run.h. */
#pragma once
#include "padi/git/safe_view.h"

/* Add to *out each of paths that has a dropped filter. */
int dropped_filters_select(struct safe_view *view, const struct strv *paths, struct strv *out,
                           struct error *err);
/* Check the files that status, the output of `git status --porcelain -z`, calls modified. Those
 * that are not go into *unmodified, and those that only their filter could decide into *unknown. */
int dropped_filters_check(struct safe_view *view, struct bytes status, struct strv *unmodified,
                          struct strv *unknown, struct error *err);
