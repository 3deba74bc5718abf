/* status.h: what `git status` would list, found through views, so that neither the
 * checkout nor a submodule of it gets to run anything. Every call blocks. */
#pragma once
#include "padi/git/view.h"

/* Zero-initialised is a plain `git status`. */
struct status_query {
	const struct strv *paths; /* only what is at or below these */
	const char *untracked;    /* as for --untracked-files */
	bool every_submodule;     /* whatever the settings say to ignore, at any depth */
	int64_t timeout_ms;       /* for each git; 0 for the usual */
};

/* Zero-initialised is empty. */
struct status {
	struct buf lines; /* as from `git status --porcelain -z` */
	size_t count;
	/* Sorted. These are listed as modified, but only a dropped filter could tell if they are.
	 */
	struct strv unfiltered;
};

void status_free(struct status *s);
/* The view's directory is the top of a checkout. Fills the empty *out, or fails as git_run does. */
int status_collect(struct git_view *view, const struct status_query *query, struct status *out,
                   struct error *err);
/* Whether `git diff` would call the submodule of the open view dirty, or -1. */
int status_submodule_is_dirty(struct git_view *view, const char *path, struct error *err);
/* Whether the settings say to list no untracked files, as in a home that holds dotfiles. */
bool status_hides_untracked(struct git_view *view);
