/* tracked.h: the shape of a checkout's index: which folders have something tracked in
 * them. Paths are relative to the checkout. */
#pragma once
#include "padi/git/view.h"

/* Zero-initialised is empty. Both lists are sorted once it is whole. */
struct tracked {
	struct strv folders, submodules;
};

void tracked_free(struct tracked *t);
/* Add the entries in the index's order, then finish. */
void tracked_add(struct tracked *t, const char *path, bool is_submodule);
void tracked_finish(struct tracked *t);
/* Fill the empty *t by asking git, which blocks. Fails as git_run does. */
int tracked_list(struct git_view *view, struct tracked *t, struct error *err);

/* The part of path that git reports as one: up to its first name that is no tracked folder. That
 * makes it a file, a submodule, or a folder that is untracked as a whole. The caller frees. */
char *tracked_unit(const struct tracked *t, const char *path);
