/* dirty_count.h: what `git status` lists, kept up to date by asking git about a few paths.
 * That holds only while HEAD, the index and the rules stay the same. An update blocks. */
#pragma once
#include "padi/git/view.h"

/* Zero-initialised is unknown. */
struct dirty_count {
	bool patchable;
	size_t staged;        /* lines that no edit can take away */
	struct strv unstaged; /* the paths of the rest */
};

void dirty_count_free(struct dirty_count *t);
/* units are sorted, and each is a tracked_unit. It looks at everything if it must. Returns the
 * number of lines, or -1 and leaves *t unknown. */
int64_t dirty_count_patch(struct dirty_count *t, struct git_view *view, const struct strv *units);
