/* sensors/git/tally.h: what `git status` lists, kept up to date by asking git about a few paths.
 * That holds only while HEAD, the index and the rules stay the same. An update blocks. */
#pragma once
#include "padi/sensors/git/view.h"

/* Zero-initialised is unknown. */
struct tally {
	bool patchable;
	size_t staged;        /* lines that no edit can take away */
	struct strv unstaged; /* the paths of the rest */
};

void tally_free(struct tally *t);
/* units are sorted, and each is a tracked_unit. It looks at everything if it must. Returns the
 * number of lines, or -1 and leaves *t unknown. */
int64_t tally_patch(struct tally *t, struct git_view *view, const struct strv *units);
