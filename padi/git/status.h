/* status.h: what `git status` would list, read through safe views. git cannot enter submodules or
 * run the repository's filters there, so this module reads each submodule itself and corrects git's
 * lines. Every call blocks, and fails as in git_run.h. */
#pragma once
#include "padi/git/safe_view.h"

/* Zero-initialised is a plain `git status`. */
struct status_query {
	const struct strv *paths; /* list only what is at or below these */
	const char *untracked;    /* as for --untracked-files */
	int64_t timeout_ms;       /* for each `git status`; 0 for the default */
};

/* Zero-initialised is empty. */
struct status_result {
	struct buf lines; /* in the format of `git status --porcelain -z` */
	size_t count;
	/* Sorted paths that are listed as modified, although only a dropped filter could tell. */
	struct strv unfiltered;
};

void status_free(struct status_result *status);
/* Fill the empty *out. The view's directory must be the top of a checkout. */
int status_collect(struct safe_view *view, const struct status_query *query,
                   struct status_result *out, struct error *err);
/* Returns whether `git diff` would call a submodule of the open view dirty, or -1. */
int status_submodule_is_dirty(struct safe_view *view, const char *path, struct error *err);
/* Whether the settings say to list no untracked files, as in a home that holds dotfiles. */
bool status_hides_untracked(struct safe_view *view);
