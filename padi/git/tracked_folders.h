/* tracked_folders.h: the folders and submodules that a checkout's index has. Paths are relative to
 * the top of the checkout. */
#pragma once
#include "padi/git/safe_view.h"

/* Zero-initialised is empty. Both lists are sorted. */
struct tracked_folders {
	struct strv folders, submodules;
};

void tracked_folders_free(struct tracked_folders *tracked);
/* Fill the empty *out from the output of PORCELAIN_LIST_INDEX. */
void tracked_folders_parse(struct bytes listing, struct tracked_folders *out);
/* Fill the empty *out by running git, which blocks. The view caches the submodules. */
int tracked_folders_read(struct safe_view *view, struct tracked_folders *out, struct error *err);
/* Give the view the submodules, so that status_collect need not list the index again. */
void tracked_folders_cache(const struct tracked_folders *tracked, struct safe_view *view);

/* The path under which `git status` would list a change to path. It ends at the first name that is
 * not a tracked folder: a file, a submodule, or a wholly untracked folder. The caller frees. */
char *tracked_folders_status_path(const struct tracked_folders *tracked, const char *path);
